package provider

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

const (
	// promptGap bounds the rate of listings that Nodes prompt.
	promptGap = 5 * time.Second
	// A cluster that has just left Running is listed more often, since most such
	// states pass within minutes.
	unsettledInterval = 15 * time.Second
	unsettledFor      = 10 * time.Minute
)

// cloudLoop is the only caller of CloudStack. It lists the cluster, starts a
// job when the wishes call for one, and follows that job to its end.
type cloudLoop struct {
	*Provider
	clusterID string

	// listAt is when the next listing is due unprompted.
	listAt time.Time
	// promptAt is the earliest time for a prompted one.
	promptAt     time.Time
	listFailures int
	shapeAt      time.Time

	// retryAt holds back the next job after an attempt that came to nothing.
	retryAt time.Time
	tracker tracker
}

func newCloudLoop(p *Provider) *cloudLoop {
	return &cloudLoop{Provider: p, clusterID: p.cfg.ClusterID}
}

func (l *cloudLoop) step(ctx context.Context) time.Duration {
	l.cloudTick.set(time.Now())
	if l.view.Load().nodes == nil {
		return tick
	}
	if !time.Now().Before(l.listingDue()) {
		// A failure is kept with the listing, where Refresh reports it.
		_ = l.list(ctx)
	}
	wake := time.Now().Add(time.Minute)
	if v := l.view.Load(); v.ready && v.unusableJournal() == nil {
		if v.journal.Job != nil {
			wake = l.follow(ctx, v)
		} else {
			wake = l.start(ctx, v)
			l.learnShape(ctx)
		}
	}
	return time.Until(earlier(wake, l.listingDue()))
}

func (l *cloudLoop) listingDue() time.Time {
	if l.view.Load().prompted() && l.listFailures == 0 {
		return earlier(l.listAt, l.promptAt)
	}
	return l.listAt
}

// list replaces the listing. After a failure the old one stays.
func (l *cloudLoop) list(ctx context.Context) error {
	before, sentAt := l.view.Load(), time.Now()
	cluster, err := l.fetch(ctx, before.nodes)
	if err != nil {
		l.listAt = time.Now().Add(min(time.Second<<min(l.listFailures, 12), l.cfg.SyncInterval))
		l.listFailures++
		l.observe(func(o *observed) { o.listErr = err })
		l.complain(ctx, "cannot list the CKS cluster", err)
		return err
	}
	if before.fleet == nil {
		l.log.Info("found the CKS cluster", "id", cluster.ID, "name", cluster.Name, "state", cluster.State, "size", cluster.Size)
	}
	if before.prompted() {
		l.promptAt = time.Now().Add(min(promptGap, l.cfg.SyncInterval))
	}
	l.clusterID, l.listFailures = cluster.ID, 0

	interval := l.cfg.SyncInterval
	l.observe(func(o *observed) {
		if o.fleet == nil || o.fleet.cluster.State != cluster.State || o.journal.Job != nil {
			o.stateSince = sentAt
		}
		if o.promptedAt.Equal(before.promptedAt) {
			o.promptedAt = time.Time{}
		}
		o.fleet, o.listedAt, o.listErr = newFleet(cluster, o.nodes), sentAt, nil
		ownState := o.journal.Job != nil && l.tracker.verdict == nil
		if cluster.State != stateRunning && !ownState && time.Since(o.stateSince) < unsettledFor {
			interval = min(interval, unsettledInterval)
		}
	})
	// The jitter keeps the clusters of one cloud from calling in step.
	l.listAt = time.Now().Add(interval + rand.N(interval/4)) //nolint:gosec // Jitter needs no secrecy.
	return nil
}

func (l *cloudLoop) fetch(ctx context.Context, nodes []Node) (cloudstack.Cluster, error) {
	if l.clusterID != "" {
		return l.cloud.Cluster(ctx, l.clusterID)
	}
	clusters, err := l.cloud.Clusters(ctx)
	if err != nil {
		return cloudstack.Cluster{}, err
	}
	return FindCluster(clusters, nodes)
}

// learnShape reads a worker's offering when no Ready worker can be the template.
func (l *cloudLoop) learnShape(ctx context.Context) {
	v := l.view.Load()
	if v.shape.CPUs > 0 || v.fleet.joined > v.fleet.notReady || time.Now().Before(l.shapeAt) || v.template() != nil {
		return
	}
	l.shapeAt = time.Now().Add(unsettledFor)
	m := readMachines(ctx, l.cloud, v.fleet)
	if m.err != nil {
		l.complain(ctx, "cannot read a worker's offering", m.err)
		return
	}
	l.observe(func(o *observed) { o.shape = m.worker })
}
