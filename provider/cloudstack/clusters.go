package cloudstack

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
)

const (
	// CloudStack runs several queries for each VM that it lists, so its usual page
	// of 500 clusters could outlast a call's timeout.
	clustersPerPage = 100
	// listingTries is how often a listing is begun while deletions disturb it.
	listingTries = 3
)

// everyScope is what any caller can ask for without naming a project. With listall,
// an admin gets the accounts of all subdomains. The projects are asked for without
// it, since it would add a root admin's first listing to the second.
var everyScope = [][]param{{listAll}, {allProjects}}

// Clusters returns the clusters of the configured project or, without one, those of
// the accounts that the keys can see and of the projects that they have joined.
func (c *Client) Clusters(ctx context.Context) ([]Cluster, error) {
	e, scopes := c.endpoint.Load(), everyScope
	if e.settings.ProjectID != "" {
		scopes = [][]param{{{"projectid", e.settings.ProjectID}}}
	}
	found, err := c.clustersIn(ctx, e, scopes...)
	return found.clusters, err
}

type clusterList struct {
	clusters []Cluster
	// shifted says that a cluster went between two pages. Pages are counted from the
	// oldest cluster, so another may have moved onto a page that was already read.
	shifted bool
}

// clustersIn lists each cluster once. Before 4.18.1, a caller who is in no project
// gets their own clusters again when they ask for all projects.
func (c *Client) clustersIn(ctx context.Context, e *endpoint, scopes ...[]param) (all clusterList, _ error) {
	seen := map[string]bool{}
	for _, scope := range scopes {
		found, err := c.pageClusters(ctx, e, scope)
		for try := 1; err == nil && found.shifted && try < listingTries; try++ {
			found, err = c.pageClusters(ctx, e, scope)
		}
		if err != nil {
			return clusterList{}, err
		}
		all.shifted = all.shifted || found.shifted
		for _, cluster := range found.clusters {
			if !seen[cluster.ID] {
				seen[cluster.ID] = true
				all.clusters = append(all.clusters, cluster)
			}
		}
	}
	return all, nil
}

// pageClusters reads on until a page is not full. It cannot go by the count, which
// before 4.19.1 is that of the page.
func (c *Client) pageClusters(ctx context.Context, e *endpoint, scope []param) (found clusterList, _ error) {
	size, lastCount := cmp.Or(int(e.largestPage.Load()), clustersPerPage), 0
	for number := 1; number <= maxPages; number++ {
		p := &page[Cluster]{key: "kubernetescluster", element: decodeCluster}
		params := slices.Concat([]param{{"page", strconv.Itoa(number)}, {"pagesize", strconv.Itoa(size)}}, scope)
		err := c.read(ctx, e, request{command: listClusters, params: params}, p)
		if limit := pageLimit(err); limit > 0 && limit < size {
			e.largestPage.Store(int64(limit))
			return c.pageClusters(ctx, e, scope)
		}
		if err != nil {
			return clusterList{}, err
		}
		found.clusters = append(found.clusters, p.items...)
		// Only a count that is larger than a page is surely that of all clusters.
		found.shifted = found.shifted || lastCount > size && p.count.n < lastCount
		lastCount = p.count.n
		if len(p.items) < size {
			if len(found.clusters) < lastCount {
				break
			}
			return found, nil
		}
	}
	return clusterList{}, badPages(listClusters)
}

var pageRefusal = regexp.MustCompile(`max allowed page size value: (\d{1,9})`)

// pageLimit returns the largest page that a refusal names, or 0.
func pageLimit(err error) (limit int) {
	if refused, ok := errors.AsType[*Error](err); ok {
		if match := pageRefusal.FindStringSubmatch(refused.Text); match != nil {
			limit, _ = strconv.Atoi(match[1]) // The pattern admits only what fits.
		}
	}
	return limit
}
