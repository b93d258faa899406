package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// journalFormat is the only format so far. A release that changes any field
// below must raise it and still read the older ones.
const journalFormat = 1

// journal is everything that has been promised and is not yet done.
type journal struct {
	Format  int    `json:"version"`
	Cluster string `json:"cluster"`
	// Serial numbers the placeholders.
	Serial       int64         `json:"serial"`
	Placeholders []placeholder `json:"placeholders,omitempty"`
	// Incoming are VMs that our jobs made and whose Nodes have not appeared.
	Incoming []string  `json:"incoming,omitempty"`
	Removals []removal `json:"removals,omitempty"`
	Job      *job      `json:"job,omitempty"`
	Holds    []hold    `json:"holds,omitempty"`
	// Owed counts dead workers that were removed and may need replacing.
	Owed    int     `json:"owed,omitempty"`
	Backoff backoff `json:"removalBackoff,omitzero"`
	SizeCap sizeCap `json:"sizeCap,omitzero"`
	// Outcomes are the last jobs, newest first.
	Outcomes []Outcome `json:"outcomes,omitempty"`
}

// placeholder stands for a worker that was asked for, until its Node is matched.
type placeholder struct {
	ID        string    `json:"id"`
	Since     time.Time `json:"since"`
	HeldSince time.Time `json:"heldSince,omitzero"`
	Failure   *Failure  `json:"failure,omitempty"`
}

// removal is a worker that cluster-autoscaler drained and named.
type removal struct {
	VM    string    `json:"vm"`
	Node  string    `json:"node"`
	Since time.Time `json:"since"`
	// Cordoned says that the Node was cordoned before any drain by CKS.
	Cordoned bool `json:"cordoned,omitempty"`
	// Dead says that the worker goes under --replace-dead-workers.
	Dead bool `json:"dead,omitempty"`
	// Blocked is what the last inspection found in the way.
	Blocked   string    `json:"blocked,omitempty"`
	HeldSince time.Time `json:"heldSince,omitzero"`
}

// job is a scale call, whole, so that it can be sent again unchanged. It does
// not change once made: copies of a journal share it.
type job struct {
	ID        string    `json:"id"`
	Kind      JobKind   `json:"kind"`
	StartedAt time.Time `json:"startedAt"`
	// Expires is by the server's clock.
	Expires time.Time `json:"expires"`
	// Sends counts the times that any provider set out to send the call.
	Sends int    `json:"sends"`
	Pin   string `json:"controlOffering,omitempty"`
	// FromSize is the size that CKS had on record; Size, the size asked for.
	FromSize int      `json:"fromSize"`
	Size     int      `json:"size,omitempty"`
	Remove   []string `json:"remove,omitempty"`
	// Before and Added are the worker VMs that were there before a growth, and
	// those seen since.
	Before []string `json:"before,omitempty"`
	Added  []string `json:"added,omitempty"`
}

// hold keeps a Node that was handed back from being picked again.
type hold struct {
	VM     string `json:"vm"`
	Reason string `json:"reason"`
	// Since is when the removal was accepted.
	Since time.Time `json:"since"`
	// Restore says that the taint is still to be taken off, and with Uncordon
	// the cordon too.
	Restore  bool `json:"restore,omitempty"`
	Uncordon bool `json:"uncordon,omitempty"`
	// The hold lasts until this time and, if Blocked, until an inspection passes.
	Until   time.Time `json:"until,omitzero"`
	Blocked bool      `json:"blocked,omitempty"`
}

// backoff shuts the removal gate after a failed job.
type backoff struct {
	Failures int       `json:"failures"`
	Until    time.Time `json:"until"`
}

// sizeCap is cloud.kubernetes.cluster.max.size, which only a refusal reveals.
type sizeCap struct {
	Nodes int       `json:"nodes"`
	Until time.Time `json:"until"`
}

// newJournal starts the serial at the time, so that placeholder ids stay fresh
// when a journal is replaced.
func newJournal(now time.Time) journal {
	return journal{Format: journalFormat, Serial: now.UnixMilli()}
}

func parseJournal(data string) (journal, error) {
	var head struct {
		Format int `json:"version"`
	}
	if err := json.Unmarshal([]byte(data), &head); err != nil {
		return journal{}, fmt.Errorf("it is not valid JSON: %w", err)
	}
	if head.Format > journalFormat {
		return journal{}, fmt.Errorf("it has format version %d, from a newer release; this one reads version %d", head.Format, journalFormat)
	}
	var j journal
	decoder := json.NewDecoder(strings.NewReader(data))
	// A field that we do not know would be lost at our next write.
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&j); err != nil {
		return journal{}, fmt.Errorf("it does not fit format version %d: %w", journalFormat, err)
	}
	if j.Format != journalFormat {
		return journal{}, errors.New("it has no valid format version")
	}
	if j.Job != nil && !j.Job.wellFormed(&j) {
		return journal{}, errors.New("its job is neither a growth nor a removal of accepted workers")
	}
	return j, nil
}

func (j *journal) encode() (string, error) {
	data, err := json.Marshal(j)
	return string(data), err
}

func (j *journal) clone() journal {
	c := *j
	c.Placeholders = slices.Clone(j.Placeholders)
	c.Incoming = slices.Clone(j.Incoming)
	c.Removals = slices.Clone(j.Removals)
	c.Holds = slices.Clone(j.Holds)
	return c
}

// lastJobID changes whenever any provider starts a job.
func (j *journal) lastJobID() string {
	if j.Job != nil {
		return j.Job.ID
	}
	if len(j.Outcomes) > 0 {
		return j.Outcomes[0].ID
	}
	return ""
}

func (j *journal) removing(vmID string) bool {
	return slices.ContainsFunc(j.Removals, func(r removal) bool { return r.VM == vmID })
}

// inJob says that a call to remove the VM may have reached CloudStack.
func (j *journal) inJob(vmID string) bool {
	return j.Job != nil && slices.Contains(j.Job.Remove, vmID)
}

func (j *journal) holdOn(vmID string) *hold {
	if i := slices.IndexFunc(j.Holds, func(h hold) bool { return h.VM == vmID }); i >= 0 {
		return &j.Holds[i]
	}
	return nil
}

// live returns the placeholders that have not failed, oldest first.
func (j *journal) live() []*placeholder {
	var live []*placeholder
	for i := range j.Placeholders {
		if j.Placeholders[i].Failure == nil {
			live = append(live, &j.Placeholders[i])
		}
	}
	return live
}

// growing says that workers are on order or on their way.
func (j *journal) growing() bool {
	return j.Job != nil && j.Job.Kind == JobGrow || len(j.live()) > 0
}

// unordered returns the live placeholders for which no VM is on its way. VMs
// are not tied to placeholders, so one whose placeholder was dropped serves the
// next.
func (j *journal) unordered() []*placeholder {
	coming := len(j.Incoming)
	if j.Job != nil && j.Job.Kind == JobGrow {
		coming += max(0, j.Job.workers()-len(j.Job.Added))
	}
	live := j.live()
	return live[min(coming, len(live)):]
}

const placeholderPrefix = "cks-placeholder-"

func (j *journal) addPlaceholders(n int, now time.Time) {
	for range n {
		j.Serial++
		j.Placeholders = append(j.Placeholders, placeholder{ID: fmt.Sprint(placeholderPrefix, j.Serial), Since: now})
	}
}

func (j *journal) dropPlaceholder(id string) {
	j.Placeholders = slices.DeleteFunc(j.Placeholders, func(p placeholder) bool { return p.ID == id })
}

// workers is how many the job adds or removes.
func (j *job) workers() int {
	if j.Kind == JobGrow {
		return j.Size - j.FromSize
	}
	return len(j.Remove)
}

func (j *job) wellFormed(in *journal) bool {
	if !isUUID(j.ID) || j.FromSize < 1 || j.Sends < 1 || j.workers() < 1 {
		return false
	}
	if j.Kind == JobGrow {
		return len(j.Remove) == 0
	}
	return j.Kind == JobRemove && j.Size == 0 && !slices.ContainsFunc(j.Remove, func(vm string) bool { return !in.removing(vm) })
}

func (j *job) request(clusterID string) cloudstack.ScaleRequest {
	return cloudstack.ScaleRequest{
		ClusterID: clusterID, JobID: j.ID, Size: j.Size, NodeIDs: j.Remove, ControlOfferingID: j.Pin, Expires: j.Expires,
	}
}
