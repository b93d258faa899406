package bench

// The goals, in the order in which they are printed. Each belongs to one section.
var (
	idleCalls      = newGoal("CloudStack calls when idle", realTime, "at most 1 a minute")
	idleCallsLarge = newGoal("The same for 6 hours, at 3 and 1,000 workers", virtualTime, "jittered, none per Node")
	loopPause      = newGoal("Longest gap between the autoscaler's 10 s loops in a job", realTime, "under 1.1 loops")
	removalJobs    = newGoal("Jobs to remove 10 idle workers", realTime, "at most 2")
	removalTime    = newGoal("Time to remove them", realTime, "under 5% over the floor")
	pendingShare   = newGoal("Request for a worker → pod Running", realTime, "under 1% over the floor")
	growthCall     = newGoal("Accepted growth → scale call", realTime, "4 round trips")
	removalCall    = newGoal("Accepted removal → scale call, the window aside", realTime, "4 round trips")
	noticed        = newGoal("End of a removal job → noticed", realTime, "2 s")
	noticedMany    = newGoal("Job's end → noticed, 400 jobs", virtualTime, "2 s at p95")
	jobCalls       = newGoal("CloudStack calls during those jobs", virtualTime, "under 20 a minute")
	providerIDSet  = newGoal("New Node → providerID set", realTime, "1 s")
	readRPCs       = newGoal("Slowest read RPC, in bare gRPC calls; 1,000 workers, CloudStack hanging", realTime, readGoal)
	listRPC        = newGoal("NodeGroupNodes, in bare calls with as large a reply", realTime, readGoal)
	memorySmall    = newGoal("Peak resident memory, 100 workers", realTime, "40 MiB")
	memoryLarge    = newGoal("Peak resident memory, 1,000 workers", realTime, "100 MiB")
	costGrowth     = newGoal("Steepest rise of a cost, for 10 times the workers", virtualTime, "under 20 times")
	matchGrowth    = newGoal("Rise of the cost of matching a Node, for 100 times", virtualTime, "under 4 times")
	flatChurn      = newGoal("Heap and goroutines, before and after a day of churn", virtualTime, "under 4 KiB more, and no more")
)
