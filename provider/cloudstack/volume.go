package cloudstack

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
)

// RootDiskGiB returns the size of a VM's root disk, rounded up, or 0 if none is
// listed. By default CloudStack hides that size in the VM's own listing.
func (c *Client) RootDiskGiB(ctx context.Context, cluster Cluster, vmID string) (int, error) {
	params := append(ownedBy(cluster), param{"virtualmachineid", vmID}, param{"type", "ROOT"})
	sizes, err := list(ctx, c, c.endpoint.Load(), request{command: listVolumes, params: params}, "volume", decodeVolumeGiB)
	if err != nil || len(sizes) == 0 {
		return 0, err
	}
	return sizes[0], nil
}

func decodeVolumeGiB(d *decoder) (int, error) {
	var volume struct {
		Bytes json.Number `json:"size"`
	}
	if err := d.value(&volume); err != nil || volume.Bytes == "" {
		return 0, err
	}
	bytes, err := strconv.ParseUint(volume.Bytes.String(), 10, 60)
	if err != nil {
		return 0, errors.New("a volume's size is not a whole number")
	}
	return int((bytes + 1<<30 - 1) >> 30), nil
}
