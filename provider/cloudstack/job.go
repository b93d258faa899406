package cloudstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
)

// JobState is how far a job has come.
type JobState int

// The states of a job, numbered as CloudStack's jobstatus is.
const (
	JobPending JobState = iota
	JobSucceeded
	JobFailed
)

// jobCancelled is a fourth jobstatus, which is a failure to us.
const jobCancelled = 3

// Job is an asynchronous job.
type Job struct {
	State JobState
	// Text says why the job failed.
	Text string
}

// Job asks after a job once; the caller paces the polling. The error is
// NotFound only if CloudStack itself says that it does not know the id.
func (c *Client) Job(ctx context.Context, id string) (Job, error) {
	if id == "" {
		return Job{}, &Error{Command: queryJob, Kind: BadParameter, Text: "no job id was given"}
	}
	e := c.endpoint.Load()
	var r jobReply
	req := request{command: queryJob, params: []param{{"jobid", id}}, subject: id}
	if err := c.attempt(ctx, e, req, c.Now().Add(readLifetime), &r); err != nil {
		return Job{}, err
	}
	if state := JobState(r.status.n); state == JobPending || state == JobSucceeded {
		return Job{State: state}, nil
	}
	// The reason that a restarting server stores is plain text, which its API drops.
	const noReason = "the job failed and CloudStack gave no reason, as happens when its management server restarts"
	return Job{State: JobFailed, Text: cmp.Or(scrub(r.reason, e.settings.APIKey, e.settings.SecretKey), noReason)}, nil
}

type jobReply struct {
	status number
	reason string
}

func (r *jobReply) reset() { *r = jobReply{} }

func (r *jobReply) field(d *decoder, key string) error {
	switch key {
	case "jobstatus":
		return d.value(&r.status)
	case "jobresult":
		return r.result(d)
	default:
		return d.skip()
	}
}

// result reads the reason for a failure. The result of a success is the whole
// cluster, which is passed over VM by VM so as not to hold it in memory.
func (r *jobReply) result(d *decoder) error {
	token, err := d.json.Token()
	if err != nil {
		return err
	}
	if text, ok := token.(string); ok {
		r.reason = cut(text, maxErrorText)
	}
	if token == json.Delim('[') {
		return errForeign
	}
	if token != json.Delim('{') {
		return nil
	}
	return d.fields(func(key string) error {
		switch key {
		case "errortext":
			err := d.value(&r.reason)
			r.reason = cut(r.reason, maxErrorText)
			return err
		case "kubernetescluster":
			return d.object(func(key string) error {
				if key == "virtualmachines" {
					return d.array(d.skip)
				}
				return d.skip()
			})
		default:
			return d.skip()
		}
	})
}

func (r *jobReply) check() error {
	if !r.status.set || r.status.n > jobCancelled {
		return errors.New("it has no known jobstatus")
	}
	return nil
}
