package nodes

import context "context"
import provider "github.com/cks-autoscaler/cks-autoscaler/provider"
import rest "k8s.io/client-go/rest"
import v1 "k8s.io/api/core/v1"

type Client struct {
	_ [0]func()
}

func (*Client) Nodes() ([]provider.Node, error)                                 { panic(0) }
func (*Client) Run(ctx context.Context)                                         { panic(0) }
func (*Client) Changed() <-chan struct{}                                        { panic(0) }
func (*Client) Record(e provider.Event)                                         { panic(0) }
func (*Client) JournalVersion() string                                          { panic(0) }
func (*Client) ReadJournal(ctx context.Context) (provider.JournalRecord, error) { panic(0) }
func (*Client) WriteJournal(ctx context.Context, data string, version string) (provider.JournalRecord, error) {
	panic(0)
}
func (*Client) SetProviderID(ctx context.Context, node provider.Node, providerID string) error {
	panic(0)
}
func (*Client) Keep(ctx context.Context, node provider.Node, reason string) error     { panic(0) }
func (*Client) HandBack(ctx context.Context, node provider.Node, uncordon bool) error { panic(0) }
func (*Client) Inspect(ctx context.Context, name string) (provider.Inspection, error) { panic(0) }
func (*Client) ForceDelete(ctx context.Context, pod provider.Pod) error               { panic(0) }
func (*Client) PublishStatus(ctx context.Context, s provider.Status) error            { panic(0) }
func FromAPI(n *v1.Node) provider.Node                                                { panic(0) }
func New(config *rest.Config, namespace string) (*Client, error)                      { panic(0) }
func ReadStatus(ctx context.Context, config *rest.Config, namespace string) (provider.Status, error) {
	panic(0)
}
