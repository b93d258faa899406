package externalgrpc_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/externalgrpc"
	"github.com/cks-autoscaler/cks-autoscaler/externalgrpc/protos"
	"github.com/cks-autoscaler/cks-autoscaler/internal/telemetry"
	"github.com/cks-autoscaler/cks-autoscaler/provider"
	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
	"github.com/cks-autoscaler/cks-autoscaler/test/wait"
)

// BenchmarkReads times whole calls to the real provider over loopback, the
// client's work included, while CloudStack hangs.
func BenchmarkReads(b *testing.B) {
	for _, workers := range []int{100, 1_000, 10_000} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			ctx, world := b.Context(), newStillWorld(workers)
			client := world.serve(b)
			last := world.nodes[workers-1]
			node := &protos.NodeGroupForNodeRequest{Node: &protos.ExternalGrpcNode{Name: last.Name, ProviderID: last.ProviderID, Labels: last.Labels}}

			measure(b, "Refresh", func() error { return errorOf(client.Refresh(ctx, &protos.RefreshRequest{})) })
			measure(b, "NodeGroups", func() error { return errorOf(client.NodeGroups(ctx, &protos.NodeGroupsRequest{})) })
			measure(b, "NodeGroupForNode", func() error {
				resp, err := client.NodeGroupForNode(ctx, node)
				if err == nil && resp.GetNodeGroup().GetId() != groupID {
					err = fmt.Errorf("Node %s is in no group", last.Name)
				}
				return err
			})
			measure(b, "NodeGroupTargetSize", func() error {
				return errorOf(client.NodeGroupTargetSize(ctx, &protos.NodeGroupTargetSizeRequest{Id: groupID}))
			})
			measure(b, "NodeGroupTemplateNodeInfo", func() error {
				return errorOf(client.NodeGroupTemplateNodeInfo(ctx, &protos.NodeGroupTemplateNodeInfoRequest{Id: groupID}))
			})
			measure(b, "NodeGroupNodes", func() error {
				resp, err := client.NodeGroupNodes(ctx, &protos.NodeGroupNodesRequest{Id: groupID})
				if err == nil && len(resp.GetInstances()) != workers {
					err = fmt.Errorf("%d instances, want %d", len(resp.GetInstances()), workers)
				}
				return err
			})
		})
	}
}

func measure(b *testing.B, name string, call func() error) {
	b.Run(name, func(b *testing.B) {
		var took []time.Duration
		b.ReportAllocs()
		for b.Loop() {
			start := time.Now()
			if err := call(); err != nil {
				b.Fatal(err)
			}
			took = append(took, time.Since(start))
		}
		slices.Sort(took)
		b.ReportMetric(float64(took[len(took)/2].Microseconds()), "p50-µs")
		b.ReportMetric(float64(took[len(took)*99/100].Microseconds()), "p99-µs")
	})
}

// stillWorld is a healthy cluster in which nothing happens, and whose CloudStack
// answers one listing and then hangs. An idle provider calls no other methods.
type stillWorld struct {
	provider.Cloud
	provider.Kubernetes

	cluster cloudstack.Cluster
	nodes   []provider.Node
	listed  atomic.Bool
}

func newStillWorld(workers int) *stillWorld {
	w := &stillWorld{cluster: cloudstack.Cluster{ID: groupID, State: "Running", Managed: true, Size: workers}}
	for i, instance := range manyInstances(workers, provider.InstanceRunning, nil) {
		name := fmt.Sprintf("prod-node-%011x", i)
		w.cluster.VMs = append(w.cluster.VMs, cloudstack.VM{ID: instance.ID, Name: name, State: "Running"})
		w.nodes = append(w.nodes, provider.Node{
			Name: name, UID: name, ProviderID: instance.ID, Ready: true,
			Labels:    map[string]string{"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"},
			Resources: newBackend().template.Resources,
		})
	}
	return w
}

func (w *stillWorld) serve(b *testing.B) protos.CloudProviderClient {
	cfg := provider.DefaultConfig()
	cfg.ClusterID, cfg.Min, cfg.Max, cfg.SyncInterval = groupID, 1, len(w.nodes), time.Second
	metrics := telemetry.NewMetrics("benchmark")
	p, err := provider.New(cfg, w, w, metrics, slog.New(slog.DiscardHandler))
	if err != nil {
		b.Fatal(err)
	}
	go p.Run(b.Context())
	wait.For(b, "the provider", p.Ready)
	return protos.NewCloudProviderClient(serve(b, p, externalgrpc.Options{Observe: metrics.ObserveRPC}).plain(b))
}

func (w *stillWorld) Cluster(ctx context.Context, _ string) (cloudstack.Cluster, error) {
	if w.listed.Swap(true) {
		<-ctx.Done()
	}
	return w.cluster, ctx.Err()
}

func (*stillWorld) Machines(ctx context.Context, _ cloudstack.Cluster, _ []string) ([]cloudstack.Machine, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (w *stillWorld) Nodes() ([]provider.Node, error)                    { return w.nodes, nil }
func (*stillWorld) Changed() <-chan struct{}                             { return nil }
func (*stillWorld) JournalVersion() string                               { return "" }
func (*stillWorld) Record(provider.Event)                                {}
func (*stillWorld) PublishStatus(context.Context, provider.Status) error { return nil }

func (*stillWorld) ReadJournal(context.Context) (provider.JournalRecord, error) {
	return provider.JournalRecord{}, nil
}

func (*stillWorld) WriteJournal(_ context.Context, data, _ string) (provider.JournalRecord, error) {
	return provider.JournalRecord{Data: data, Version: "1"}, nil
}
