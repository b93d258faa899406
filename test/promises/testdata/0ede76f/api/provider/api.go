package provider

import cloudstack "github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
import context "context"
import slog "log/slog"
import time "time"

type Cloud interface {
	Cluster(ctx context.Context, id string) (cloudstack.Cluster, error)
	Clusters(ctx context.Context) ([]cloudstack.Cluster, error)
	Job(ctx context.Context, id string) (cloudstack.Job, error)
	Machines(ctx context.Context, c cloudstack.Cluster, ids []string) ([]cloudstack.Machine, error)
	Now() time.Time
	Quota(ctx context.Context, c cloudstack.Cluster) (cloudstack.Quota, error)
	RootDiskGiB(ctx context.Context, c cloudstack.Cluster, vmID string) (int, error)
	Scale(ctx context.Context, r cloudstack.ScaleRequest) error
}
type ClusterStatus struct {
	ID          string
	Name        string
	State       string
	Size        int
	VMs         int
	ExpectedVMs int
	ListedAt    time.Time
}
type Config struct {
	ClusterID          string
	Min                int
	Max                int
	GrowAlways         bool
	MaxGrowStep        int
	ReplaceDeadWorkers bool
	DryRun             bool
	RemovalWindow      time.Duration
	SyncInterval       time.Duration
	JobTimeout         time.Duration
}

func (Config) Validate() error { panic(0) }
func DefaultConfig() Config    { panic(0) }

var ErrConflict error
var ErrInvalid error
var ErrRefused error
var ErrUnavailable error
var ErrUnknownGroup error

type Event struct {
	Reason  string
	Message string
	Warning bool
	Node    string
}
type Failure struct {
	Code           string
	Message        string
	OutOfResources bool
}

func FindCluster(clusters []cloudstack.Cluster, nodes []Node) (cloudstack.Cluster, error) { panic(0) }

type Gate struct {
	Name    GateName
	Growth  bool
	Removal bool
	Reason  string
	Node    string
}
type GateName string

func GateNames() []GateName { panic(0) }

type Group struct {
	ID     string
	Min    int
	Max    int
	Target int
}
type Headroom struct {
	Workers  int
	Resource string
	Unknown  []string
	_        [0]func()
}
type Inspection struct {
	Node *Node
	Pods []Pod
	_    [0]func()
}
type Instance struct {
	ID      string
	State   InstanceState
	Failure *Failure
}

const InstanceCreating InstanceState = 2
const InstanceDeleting InstanceState = 3
const InstanceRunning InstanceState = 1

type InstanceState int

const JobGrow JobKind = "grow"

type JobKind string

const JobRemove JobKind = "remove"

type JobStatus struct {
	ID        string
	Kind      JobKind
	StartedAt time.Time
	Workers   int
	Done      int
}
type JournalRecord struct {
	Data    string
	Version string
	Paused  bool
}
type Kubernetes interface {
	Changed() <-chan struct{}
	ForceDelete(ctx context.Context, pod Pod) error
	HandBack(ctx context.Context, node Node, uncordon bool) error
	Inspect(ctx context.Context, node string) (Inspection, error)
	JournalVersion() string
	Keep(ctx context.Context, node Node, reason string) error
	Nodes() ([]Node, error)
	PublishStatus(ctx context.Context, s Status) error
	ReadJournal(ctx context.Context) (JournalRecord, error)
	Record(Event)
	SetProviderID(ctx context.Context, node Node, providerID string) error
	WriteJournal(ctx context.Context, data string, version string) (JournalRecord, error)
}
type Limits struct {
	Min    int
	Max    int
	Source LimitsSource
}

const LimitsFromCKS LimitsSource = "cks"
const LimitsFromFlag LimitsSource = "flag"
const LimitsNone LimitsSource = "none"

type LimitsSource string

func New(cfg Config, cloud Cloud, kube Kubernetes, observer Observer, log *slog.Logger) (*Provider, error) {
	panic(0)
}

type Node struct {
	Name         string
	UID          string
	ProviderID   string
	Ready        bool
	Cordoned     bool
	ControlPlane bool
	Tainted      bool
	TaintedAt    time.Time
	Protected    bool
	Kept         string
	Labels       map[string]string
	Taints       []Taint
	Resources    []Resource
	_            [0]func()
}
type NodeRef struct {
	Name       string
	ProviderID string
}
type Observer interface {
	JobEnded(Outcome)
	WorkerReady(sinceRequest time.Duration)
}
type Outcome struct {
	ID        string
	Kind      JobKind
	Workers   int
	StartedAt time.Time
	EndedAt   time.Time
	Error     string
}
type PlaceholderStatus struct {
	ID      string
	Since   time.Time
	Failure *Failure
}
type Pod struct {
	Namespace     string
	Name          string
	UID           string
	Terminating   bool
	Finished      bool
	HasFinalizers bool
	Unmanaged     bool
	Guarded       bool
}
type Provider struct {
	_ [0]func()
}

func (*Provider) Refresh() error                                                            { panic(0) }
func (*Provider) Group() (Group, bool)                                                      { panic(0) }
func (*Provider) GroupFor(ref NodeRef) (Group, bool)                                        { panic(0) }
func (*Provider) Instances(groupID string) ([]Instance, error)                              { panic(0) }
func (*Provider) Template(groupID string) (Template, error)                                 { panic(0) }
func (*Provider) Run(ctx context.Context)                                                   { panic(0) }
func (*Provider) Alive() error                                                              { panic(0) }
func (*Provider) Ready() error                                                              { panic(0) }
func (*Provider) Status() Status                                                            { panic(0) }
func (*Provider) Increase(ctx context.Context, groupID string, delta int) error             { panic(0) }
func (*Provider) Decrease(ctx context.Context, groupID string, delta int) error             { panic(0) }
func (*Provider) Delete(ctx context.Context, groupID string, nodes []NodeRef) error         { panic(0) }
func ReadHeadroom(ctx context.Context, cloud Cloud, c cloudstack.Cluster) (Headroom, error) { panic(0) }

type Resource struct {
	Name        string
	Capacity    string
	Allocatable string
}
type Status struct {
	UpdatedAt        time.Time
	Problem          string
	Paused           bool
	DryRun           bool
	AutoscalerSeenAt time.Time
	Cluster          ClusterStatus
	Limits           Limits
	Group            Group
	Workers          []WorkerStatus
	WorkersOmitted   int
	Strangers        []Stranger
	Placeholders     []PlaceholderStatus
	Job              *JobStatus
	Outcomes         []Outcome
	Gates            []Gate
	_                [0]func()
}
type Stranger struct {
	Node       string
	ProviderID string
	Reason     string
}

func Survey(c cloudstack.Cluster, nodes []Node) (Status, *Template) { panic(0) }

type Taint struct {
	Key    string
	Value  string
	Effect string
}
type Template struct {
	Labels    map[string]string
	Taints    []Taint
	Resources []Resource
	_         [0]func()
}

const WorkerJoining WorkerState = "joining"
const WorkerNotReady WorkerState = "not-ready"
const WorkerReady WorkerState = "ready"
const WorkerRemoving WorkerState = "removing"

type WorkerState string
type WorkerStatus struct {
	VMID       string
	VMName     string
	VMState    string
	Node       string
	ProviderID string
	State      WorkerState
	Note       string
}

const WorkerStray WorkerState = "stray"
