// Command demo shows a simulated CKS cluster grow for a burst of pods and shrink
// after it. The provider and the Kubernetes control plane are real.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/test/rig"
	"github.com/cks-autoscaler/cks-autoscaler/test/sim"
)

func main() {
	keep := flag.Bool("keep", false, "leave the cluster running until Ctrl-C, to try doctor and status on it")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) error {
	fmt.Println("Building cks-autoscaler and starting a Kubernetes control plane...")
	binary, err := rig.Binary()
	if err != nil {
		return err
	}
	// Slow enough to watch.
	timing := sim.Fast()
	timing.VMStart, timing.Join, timing.Expunge = time.Second, time.Second, 500*time.Millisecond
	r, err := rig.Launch(ctx, rig.Options{Cloud: sim.Config{Timing: timing}})
	if err != nil {
		return err
	}
	defer r.Stop()
	if err := r.SetDemand(ctx, 1); err != nil {
		return err
	}
	if _, err := r.WaitDemand(ctx, 1, 0); err != nil {
		return err
	}
	p, a, err := r.StartBoth(ctx, rig.ProviderOptions{Args: []string{"--nodes=1:5"}}, rig.AutoscalerOptions{})
	if err != nil {
		return err
	}
	fmt.Printf(`
Real:       cks-autoscaler, over gRPC; etcd, API server, scheduler, controller manager
Simulated:  CloudStack %s, its VMs and their kubelets, with minutes cut to seconds
Autoscaler: %s
`, r.Cloud.Config().Version, a.Name)

	if err := tell(ctx, r); err != nil {
		if ctx.Err() == nil {
			fmt.Fprint(os.Stderr, r.Report())
		}
		return err
	}
	if !keep {
		return nil
	}
	fmt.Printf(`
The simulated cluster runs until Ctrl-C. In another terminal:

  export KUBECONFIG=%s
  %[2]s status
  %[2]s doctor --cloud-config %s
  kubectl scale deployment demand --replicas 3
  curl http://%s/metrics
`, r.Kubeconfig, binary, r.CloudConfig, p.HTTPAddress)
	<-ctx.Done()
	return nil
}
