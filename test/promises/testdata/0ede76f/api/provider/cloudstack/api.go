package cloudstack

import context "context"
import fmt "fmt"
import http "net/http"
import slog "log/slog"
import time "time"

const Authentication Kind = 1

type Available struct {
	Known     bool
	Unlimited bool
	Amount    int64
}

const BadParameter Kind = 5

type Client struct {
	_ [0]func()
}

func (*Client) Reconfigure(settings Settings) error                     { panic(0) }
func (*Client) Now() time.Time                                          { panic(0) }
func (*Client) Skew() time.Duration                                     { panic(0) }
func (*Client) Cluster(ctx context.Context, id string) (Cluster, error) { panic(0) }
func (*Client) Clusters(ctx context.Context) ([]Cluster, error)         { panic(0) }
func (*Client) Job(ctx context.Context, id string) (Job, error)         { panic(0) }
func (*Client) Machines(ctx context.Context, cluster Cluster, ids []string) (_ []Machine, _ error) {
	panic(0)
}
func (*Client) Quota(ctx context.Context, cluster Cluster) (Quota, error)                  { panic(0) }
func (*Client) Scale(ctx context.Context, r ScaleRequest) error                            { panic(0) }
func (*Client) Version(ctx context.Context) (string, error)                                { panic(0) }
func (*Client) RootDiskGiB(ctx context.Context, cluster Cluster, vmID string) (int, error) { panic(0) }

type Cluster struct {
	ID                string
	Name              string
	State             string
	Managed           bool
	Size              int
	ControlNodes      int
	EtcdNodes         int
	Autoscaling       bool
	MinSize           int
	MaxSize           int
	PerRole           bool
	OfferingID        string
	WorkerOfferingID  string
	ControlOfferingID string
	ProjectID         string
	Account           string
	DomainID          string
	ZoneName          string
	KubernetesVersion string
	VMs               []VM
	_                 [0]func()
}
type Error struct {
	Command    string
	Kind       Kind
	Code       int
	Text       string
	RetryAfter time.Duration
}

func (*Error) Error() string { panic(0) }
func (*Error) Unwrap() error { panic(0) }

type Job struct {
	State JobState
	Text  string
}

const JobFailed JobState = 2
const JobPending JobState = 0

type JobState int

const JobSucceeded JobState = 1

type Kind int

func (Kind) String() string { panic(0) }
func KindOf(err error) Kind { panic(0) }

type Machine struct {
	ID         string
	OfferingID string
	CPUs       int
	MemoryMiB  int
	GPUs       int
}

func New(settings Settings, options Options) (*Client, error) { panic(0) }

const NotFound Kind = 6

type Options struct {
	Transport    http.RoundTripper
	Observe      func(command string, outcome string, took time.Duration)
	ReadAttempts int
	Timeout      time.Duration
	_            [0]func()
}

const Permission Kind = 3

type Quota struct {
	VMs        Available
	CPUs       Available
	MemoryMiB  Available
	Volumes    Available
	StorageGiB Available
	GPUs       Available
}

const Role Kind = 2

type ScaleRequest struct {
	ClusterID         string
	JobID             string
	Size              int
	NodeIDs           []string
	ControlOfferingID string
	Expires           time.Time
	_                 [0]func()
}

const ServerFault Kind = 8

type Settings struct {
	URL        string
	APIKey     string
	SecretKey  string
	ProjectID  string
	SkipVerify bool
	CABundle   []byte
	_          [0]func()
}

func (Settings) Format(f fmt.State, _ rune) { panic(0) }
func (Settings) LogValue() slog.Value       { panic(0) }

const Throttled Kind = 4
const Unavailable Kind = 7
const UnknownOutcome Kind = 10
const Unreachable Kind = 9

type VM struct {
	ID          string
	Name        string
	State       string
	External    bool
	Etcd        bool
	RootDiskGiB int
}
