package bench

import (
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/cks-autoscaler/cks-autoscaler/externalgrpc/protos"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/rig"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
)

// TestReads times whole calls to the real binary over loopback, the client's
// work included, while CloudStack hangs.
func TestReads(t *testing.T) {
	const workers, calls = 1000, 3000
	ctx, r := t.Context(), rig.Start(t, rigOptions(workers))
	p, err := r.StartProvider(ctx, rig.ProviderOptions{Args: []string{"--nodes=1:2000"}})
	must(t, err)
	conn, err := grpc.NewClient(p.Address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	must(t, err)
	defer conn.Close()
	must(t, p.WaitReady(ctx))
	client, id, vm := protos.NewCloudProviderClient(conn), r.Cluster.ID(), r.Cluster.Workers()[workers-1]
	await(t, "every worker to be listed", func() bool {
		reply, _ := client.NodeGroupNodes(ctx, &protos.NodeGroupNodesRequest{Id: id})
		return len(reply.GetInstances()) == workers
	})
	r.Cloud.InjectHTTPFault(sim.HTTPFault{Kind: sim.HungRequest, Times: sim.Forever})
	await(t, "a listing to hang", func() bool {
		calls := r.Cloud.Calls()
		return calls[len(calls)-1].Fault == sim.HungRequest
	})

	figures := newTable("Read RPCs at 1,000 workers (real time)", "RPC", "Median", "p99")
	p99 := func(name string, call func() error) time.Duration {
		took := make([]time.Duration, calls)
		for i := range took {
			began := time.Now()
			must(t, call())
			took[i] = time.Since(began)
		}
		figures.add(name, span(percentile(took, 50)), span(percentile(took, 99)))
		return percentile(took, 99)
	}
	node := &protos.NodeGroupForNodeRequest{Node: &protos.ExternalGrpcNode{Name: vm.NodeName, ProviderID: vm.ID}}
	slowest := max(
		p99("Refresh", func() error { return errorOf(client.Refresh(ctx, &protos.RefreshRequest{})) }),
		p99("NodeGroups", func() error { return errorOf(client.NodeGroups(ctx, &protos.NodeGroupsRequest{})) }),
		p99("NodeGroupForNode", func() error { return errorOf(client.NodeGroupForNode(ctx, node)) }),
		p99("NodeGroupTargetSize", func() error {
			return errorOf(client.NodeGroupTargetSize(ctx, &protos.NodeGroupTargetSizeRequest{Id: id}))
		}),
		p99("NodeGroupTemplateNodeInfo", func() error {
			return errorOf(client.NodeGroupTemplateNodeInfo(ctx, &protos.NodeGroupTemplateNodeInfoRequest{Id: id}))
		}),
	)
	readRPCs.judge(slowest < time.Millisecond, "%s", span(slowest))
	list := p99("NodeGroupNodes", func() error { return errorOf(client.NodeGroupNodes(ctx, &protos.NodeGroupNodesRequest{Id: id})) })
	listRPC.judge(list < 5*time.Millisecond, "%s", span(list))
}

func errorOf[T any](_ T, err error) error { return err }
