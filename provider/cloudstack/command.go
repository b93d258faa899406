package cloudstack

// The commands that scaling needs. The role in rbac/cloudstack allows exactly these.
const (
	listClusters     = "listKubernetesClusters"
	scaleCluster     = "scaleKubernetesCluster"
	queryJob         = "queryAsyncJobResult"
	listMachines     = "listVirtualMachines"
	listVolumes      = "listVolumes"
	listOfferings    = "listServiceOfferings"
	listTemplates    = "listTemplates"
	listAccounts     = "listAccounts"
	listProjects     = "listProjects"
	listCapabilities = "listCapabilities"

	listFirewallRules  = "listFirewallRules"
	listPortForwards   = "listPortForwardingRules"
	createFirewallRule = "createFirewallRule"
	deleteFirewallRule = "deleteFirewallRule"
)

// The commands that only healing and `repair` send.
const (
	listAPIs     = "listApis"
	listVersions = "listKubernetesSupportedVersions"
	startVM      = "startVirtualMachine"
	rebootVM     = "rebootVirtualMachine"
	destroyVM    = "destroyVirtualMachine"
	deployVM     = "deployVirtualMachine"
	attachISO    = "attachIso"
	detachISO    = "detachIso"
	startCluster = "startKubernetesCluster"
	stopCluster  = "stopKubernetesCluster"
	removeNodes  = "removeNodesFromKubernetesCluster"
)

// listJobs is sent only by `clusters`, and only with a root admin's keys.
const listJobs = "listAsyncJobs"

// effect is what a command does to CloudStack.
type effect int

const (
	// unclassed commands are never sent.
	unclassed effect = iota
	reads
	// A command that writes is sent once, and after no clear answer its outcome
	// is unknown.
	writes
)

var effects = map[string]effect{
	listClusters:     reads,
	queryJob:         reads,
	listMachines:     reads,
	listVolumes:      reads,
	listOfferings:    reads,
	listTemplates:    reads,
	listAccounts:     reads,
	listProjects:     reads,
	listCapabilities: reads,
	scaleCluster:     writes,

	listFirewallRules:  reads,
	listPortForwards:   reads,
	createFirewallRule: writes,
	deleteFirewallRule: writes,

	listAPIs:     reads,
	listVersions: reads,
	startVM:      writes,
	rebootVM:     writes,
	destroyVM:    writes,
	deployVM:     writes,
	attachISO:    writes,
	detachISO:    writes,
	startCluster: writes,
	stopCluster:  writes,
	removeNodes:  writes,

	listJobs: reads,
}

func (r request) writes() bool { return effects[r.command] != reads }

func notSent(command, why string) *Error {
	return &Error{Command: command, Kind: BadParameter, Text: "not sent: " + why}
}
