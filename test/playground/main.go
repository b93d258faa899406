// Command playground runs cks-autoscaler between a real Kubernetes control plane
// and a simulated CKS cluster until Ctrl-C, to try kubectl, doctor and status on.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/test/internal/rig"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	fmt.Println("Building cks-autoscaler and starting a Kubernetes control plane...")
	binary, err := rig.Binary()
	if err != nil {
		return err
	}
	// Slow enough to watch.
	timing := sim.Fast()
	timing.VMStart, timing.Join, timing.Expunge = 3*time.Second, 4*time.Second, time.Second
	r, err := rig.Launch(ctx, rig.Options{Cloud: sim.Config{Timing: timing}})
	if err != nil {
		return err
	}
	defer r.Stop()
	if err := r.SetDemand(ctx, 1); err != nil {
		return err
	}
	p, a, err := r.StartBoth(ctx, rig.ProviderOptions{Args: []string{"--nodes=1:5"}}, rig.AutoscalerOptions{})
	if err != nil {
		return err
	}
	fmt.Printf(`
Real:       cks-autoscaler; etcd, API server, scheduler, controller manager
Simulated:  CloudStack %s, its VMs and their kubelets
Autoscaler: %s

It runs until Ctrl-C. In another terminal:

  export KUBECONFIG=%s
  kubectl scale deployment demand --replicas 3
  %[4]s status --watch
  %[4]s doctor --cloud-config %s
  curl http://%s/metrics

doctor looks for the autoscaler among the pods, so here it misses it.
`, r.Cloud.Config().Version, a.Name, r.Kubeconfig, binary, r.CloudConfig, p.HTTPAddress)
	<-ctx.Done()
	return nil
}
