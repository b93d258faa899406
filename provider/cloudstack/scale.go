package cloudstack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ScaleRequest asks for a new size, or for the removal of some VMs.
type ScaleRequest struct {
	ClusterID string
	// JobID is a UUID of the caller's choice. The server takes it only once.
	JobID   string
	Size    int
	NodeIDs []string
	// ControlOfferingID, if set, pins the control nodes' current offering.
	// Without it 4.21 and later resize every role to the default offering.
	ControlOfferingID string
	// Expires is when the server stops accepting the call, by its own clock.
	Expires time.Time
}

// Scale starts a job. It makes exactly one HTTP attempt, and under the same
// settings a request always gives the same bytes.
//
// After UnknownOutcome, ask for the job. That is also the answer to a call whose
// job id is already in use.
func (c *Client) Scale(ctx context.Context, r ScaleRequest) error {
	if fault := r.fault(); fault != "" {
		return notSent(scaleCluster, fault)
	}
	params := []param{{"id", r.ClusterID}, {"customjobid", r.JobID}}
	if r.Size > 0 {
		params = append(params, param{"size", strconv.Itoa(r.Size)})
	} else {
		params = append(params, param{"nodeids", strings.Join(r.NodeIDs, ",")})
	}
	if r.ControlOfferingID != "" {
		params = append(params, param{"nodeofferings[0].node", "control"}, param{"nodeofferings[0].offering", r.ControlOfferingID})
	}
	req := request{command: scaleCluster, params: params, subject: r.ClusterID}
	if err := c.attempt(ctx, c.endpoint.Load(), req, r.Expires, &receipt{asked: r.JobID}); err != nil {
		return err
	}
	return nil
}

func (r ScaleRequest) fault() string {
	switch {
	case r.ClusterID == "" || r.JobID == "" || r.Expires.IsZero():
		return "the request needs a cluster id, a job id and an expiry"
	case r.Size < 0 || (r.Size > 0) == (len(r.NodeIDs) > 0):
		return "the request needs either a positive size or VM ids"
	case slices.ContainsFunc(r.NodeIDs, func(id string) bool { return id == "" || strings.Contains(id, ",") }):
		return "a VM id is empty or holds a comma"
	default:
		return ""
	}
}

// receipt is the reply to a scale call.
type receipt struct {
	asked, given string
}

func (r *receipt) reset() { r.given = "" }

func (r *receipt) field(d *decoder, key string) error {
	if key == "jobid" {
		return d.value(&r.given)
	}
	return d.skip()
}

func (r *receipt) check() error {
	switch {
	case r.given == "":
		return errors.New("it names no job")
	case !strings.EqualFold(r.given, r.asked):
		return fmt.Errorf("the server ignored customjobid and started job %s", cut(r.given, maxErrorText))
	default:
		return nil
	}
}
