package cloudstack

import "context"

// OfferingSizes returns the CPUs and memory of each offering that the keys can see, by its id.
func (o Overview) OfferingSizes(ctx context.Context, as AccountType) (map[string]Machine, error) {
	params := []param{listAll, {"state", "all"}}
	// A user who asks for the subdomains' offerings is refused.
	if as == DomainAdmin {
		params = append(params, param{"isrecursive", "true"})
	}
	offerings, err := listOf[struct {
		ID                name
		CPUNumber, Memory number
	}](ctx, o.client, listOfferings, "serviceoffering", params...)
	sizes := make(map[string]Machine, len(offerings))
	for _, offering := range offerings {
		sizes[offering.ID.String()] = Machine{CPUs: offering.CPUNumber.n, MemoryMiB: offering.Memory.n}
	}
	return sizes, err
}
