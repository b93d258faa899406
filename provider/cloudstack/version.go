package cloudstack

import "context"

// Version returns the server's release, such as "4.20.1.0". It is empty if an
// admin has chosen to hide it.
func (c *Client) Version(ctx context.Context) (string, error) {
	var r versionReply
	if err := c.read(ctx, c.endpoint.Load(), request{command: listCapabilities}, &r); err != nil {
		return "", err
	}
	return r.Version.String(), nil
}

type versionReply struct {
	Version name `json:"cloudstackversion"`
}

func (r *versionReply) reset() { r.Version = "" }

func (r *versionReply) check() error { return nil }

func (r *versionReply) field(d *decoder, key string) error {
	if key == "capability" {
		return d.value(r)
	}
	return d.skip()
}
