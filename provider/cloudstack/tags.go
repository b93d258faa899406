package cloudstack

import (
	"context"
	"strings"
)

// Tags are those by which a VM counts towards tagged limits.
type Tags struct {
	// Host tags bear on VMs, CPUs, memory and GPUs; Storage tags, on volumes and storage.
	Host, Storage []string
}

// Tags reads the tags of a VM's offering and template. A template that the owner
// may not see is taken to have none: by default CKS uses the system VMs' own.
func (c *Client) Tags(ctx context.Context, cluster Cluster, m Machine) (Tags, error) {
	e := c.endpoint.Load()
	req := request{command: listOfferings, params: []param{{"id", m.OfferingID}}, subject: m.OfferingID}
	offerings, err := list(ctx, c, e, req, "serviceoffering", decodeTags)
	if err != nil {
		return Tags{}, err
	}
	if len(offerings) != 1 {
		return Tags{}, &Error{Command: listOfferings, Kind: NotFound, Text: "offering " + name(m.OfferingID).String() + " is not listed"}
	}
	tags := offerings[0]
	if m.TemplateID == "" {
		return tags, nil
	}
	req = request{command: listTemplates, params: append(ownedBy(cluster), param{"id", m.TemplateID}, param{"templatefilter", "executable"}), subject: m.TemplateID}
	templates, err := list(ctx, c, e, req, "template", decodeTags)
	if kind := KindOf(err); err != nil && kind != Permission && kind != NotFound {
		return Tags{}, err
	}
	// A template is listed once for each zone.
	if len(templates) > 0 {
		tags.Host = append(tags.Host, templates[0].Host...)
	}
	return tags, nil
}

func decodeTags(d *decoder) (Tags, error) {
	var listed struct {
		Host     string `json:"hosttags"`
		Template string `json:"templatetag"`
		Storage  string `json:"storagetags"`
	}
	err := d.value(&listed)
	return Tags{Host: splitTags(listed.Host + "," + listed.Template), Storage: splitTags(listed.Storage)}, err
}

func splitTags(text string) (tags []string) {
	for tag := range strings.SplitSeq(text, ",") {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, name(tag).String())
		}
	}
	return tags
}
