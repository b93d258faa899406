package cloudstack

import (
	"context"
	"slices"
	"sync"
)

// Overview makes the reads that span owners. They are kept off the Client, all of
// whose calls serve one cluster's provider.
type Overview struct{ client *Client }

// NewOverview makes no call.
func NewOverview(c *Client) Overview { return Overview{c} }

// AccountType says how far the keys' account reaches. It is empty if that is not known.
type AccountType string

// The types of account.
const (
	User        AccountType = "user"
	DomainAdmin AccountType = "domain-admin"
	RootAdmin   AccountType = "root-admin"
)

// Visible is every cluster that the keys can see, and why some may be missing.
type Visible struct {
	Clusters    []Cluster
	AccountType AccountType
	// ProjectsDenied says that the keys are or may be a domain admin's, and may not
	// list the projects. Those that the account has not joined are then missing.
	ProjectsDenied bool
	// RefusedProjects are the names of those that were listed and whose clusters were not.
	RefusedProjects []string
	// Shifted says that clusters were deleted during every try, which can hide others.
	Shifted bool
}

// AllClusters lists what the keys can see, whatever project is configured.
func (o Overview) AllClusters(ctx context.Context) (Visible, error) {
	c, e := o.client, o.client.endpoint.Load()
	found, err := c.clustersIn(ctx, e, everyScope...)
	if err != nil {
		return Visible{}, err
	}
	v := Visible{Clusters: found.clusters, Shifted: found.shifted}
	if v.AccountType, err = c.accountType(ctx, e); err != nil {
		return Visible{}, err
	}
	if v.AccountType == User || v.AccountType == RootAdmin {
		return v, nil
	}
	if err := c.addOtherProjects(ctx, e, &v); err != nil {
		return Visible{}, err
	}
	return v, nil
}

// accountType rests on a listing without listall, which has only the caller's own
// account unless allow.user.view.all.domain.accounts is on.
func (c *Client) accountType(ctx context.Context, e *endpoint) (AccountType, error) {
	type account struct{ AccountType number }
	p := &page[account]{key: "account", element: decodeWhole[account]}
	err := c.read(ctx, e, request{command: listAccounts, params: []param{{"details", "min"}}}, p)
	switch {
	case KindOf(err) == Role:
		return "", nil
	case err != nil:
		return "", err
	case p.count.n != 1 || len(p.items) != 1 || !p.items[0].AccountType.set:
		return "", nil
	}
	return map[int]AccountType{0: User, 1: RootAdmin, 2: DomainAdmin}[p.items[0].AccountType.n], nil
}

type project struct{ ID, Name name }

// projectsAtOnce keeps a large domain quick, and the load on the server small.
const projectsAtOnce = 4

// addOtherProjects makes a call for each project that has shown no cluster yet. A domain
// admin may list those of any project in the domain, but only by its id, and no release
// tells them the ids of a subdomain's projects.
func (c *Client) addOtherProjects(ctx context.Context, e *endpoint, v *Visible) error {
	projects, err := list(ctx, c, e, request{command: listProjects, params: []param{listAll, {"details", "min"}}}, "project", decodeWhole[project])
	if v.ProjectsDenied = KindOf(err) == Role; err != nil && !v.ProjectsDenied {
		return err
	}
	listed := map[string]bool{"": true}
	for _, cluster := range v.Clusters {
		listed[cluster.ProjectID] = true
	}
	// A project that is made between two pages makes another appear on both.
	projects = slices.DeleteFunc(projects, func(p project) bool {
		again := listed[p.ID.String()]
		listed[p.ID.String()] = true
		return again
	})
	for batch := range slices.Chunk(projects, projectsAtOnce) {
		found, errs := make([]clusterList, len(batch)), make([]error, len(batch))
		read := func(i int) { found[i], errs[i] = c.clustersIn(ctx, e, []param{{"projectid", batch[i].ID.String()}}) }
		var reads sync.WaitGroup
		for i := range batch {
			reads.Go(func() { read(i) })
		}
		reads.Wait()
		for i, p := range batch {
			// Under a tight limit on calls, the others may have taken its every turn.
			if KindOf(errs[i]) == Throttled {
				read(i)
			}
			if KindOf(errs[i]) == Permission {
				v.RefusedProjects = append(v.RefusedProjects, p.Name.String())
			} else if errs[i] != nil {
				return errs[i]
			}
			v.Clusters, v.Shifted = append(v.Clusters, found[i].clusters...), v.Shifted || found[i].shifted
		}
	}
	return nil
}
