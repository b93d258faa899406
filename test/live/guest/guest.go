// Package guest plays the operating systems of a CKS cluster's VMs, since those
// of CloudStack's simulator hypervisor run nothing. The control node answers SSH
// with a real shell, and each VM's kubelet follows that VM's state, over a real
// control plane.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/test/internal/rig"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/wait"
	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

const lookEvery = 4 * time.Second

// Options says which cluster's guests to play.
type Options struct {
	// Owner has the keys of the cluster's owner.
	Owner     api.Client
	ClusterID string
	// Kubernetes is the version that the kubelets report.
	Kubernetes string
	// Autoscaler is the manifest that CKS's switch fills in and applies.
	Autoscaler []byte
	// Log gets each command that CKS runs, and each change of a kubelet.
	Log *slog.Logger
}

// Guests are the guests of one cluster.
type Guests struct {
	opts    Options
	rig     *rig.Rig
	shell   *shell
	network string

	cancel  context.CancelFunc
	running sync.WaitGroup
	// control is the first control node's servers, once it has an address.
	control io.Closer

	mu           sync.Mutex
	kubelets     map[string]*kubelet // by VM id
	hasDashboard bool
	// next says how the VMs that appear from now on behave, in turn.
	next []Behaviour
}

// Start plays the guests until Close. The context bounds only the start-up.
func Start(ctx context.Context, r *rig.Rig, opts Options) (*Guests, error) {
	cluster, err := opts.Owner.Cluster(ctx, opts.ClusterID)
	if err != nil {
		return nil, err
	}
	g := &Guests{opts: opts, rig: r, network: cluster.NetworkID, kubelets: map[string]*kubelet{}}
	if g.shell, err = newShell(r, opts.Autoscaler); err != nil {
		return nil, err
	}
	life, cancel := context.WithCancel(context.Background())
	g.cancel = cancel
	g.running.Go(func() {
		for wait.Sleep(life, lookEvery) == nil {
			// The server may be restarting; the next look makes up for a failure.
			if err := g.look(life); err != nil && life.Err() == nil {
				opts.Log.Warn("guests", "error", err)
			}
		}
	})
	return g, nil
}

// Close ends the guests, and frees their address for another cluster.
func (g *Guests) Close() error {
	g.cancel()
	g.running.Wait()
	if g.control == nil {
		return nil
	}
	return g.control.Close()
}

func (g *Guests) look(ctx context.Context) error {
	vms, err := g.opts.Owner.VMs(ctx, g.network)
	if err != nil {
		return err
	}
	err = g.followVMs(ctx, vms)
	for _, vm := range vms {
		if g.control == nil && isControl(vm) && vm.State == "Running" {
			if serveErr := g.serveControlNode(ctx, vm); serveErr != nil {
				return errors.Join(err, fmt.Errorf("control node %s: %w", vm.Name, serveErr))
			}
		}
	}
	return err
}
