package server

import (
	"context"
	"errors"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

// BackUp gives a VM a backup offering and one backup, with CloudStack's dummy
// provider. The setting backup.framework.enabled must be on.
func (t *Tenant) BackUp(ctx context.Context, vm string) error {
	offering, err := t.server.backupOffering(ctx)
	if err != nil {
		return err
	}
	if err := t.Run(ctx, "assignVirtualMachineToBackupOffering", api.Params{"virtualmachineid": vm, "backupofferingid": offering}); err != nil {
		return err
	}
	t.made.call(t.server.Admin, "removeVirtualMachineFromBackupOffering", api.Params{"virtualmachineid": vm, "forced": "true"})
	t.made.add(func(ctx context.Context) error {
		// From 4.21 they outlast their VM, and keep the offering from being deleted.
		backups, err := api.List[api.Thing](ctx, t.Client, "listBackups", api.Params{"virtualmachineid": vm})
		for _, backup := range backups {
			err = errors.Join(err, t.server.Admin.Run(ctx, "deleteBackup", api.Params{"id": backup.ID, "forced": "true"}))
		}
		return err
	})
	return t.Run(ctx, "createBackup", api.Params{"virtualmachineid": vm})
}

// backupOffering is shared, since a zone can import each offering only once.
func (s *Server) backupOffering(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	imported, err := api.List[api.Thing](ctx, s.Admin, "listBackupOfferings", api.Params{"zoneid": s.ZoneID})
	if len(imported) > 0 {
		return imported[0].ID, nil
	}
	offered, offeredErr := api.First[struct{ ExternalID string }](ctx, s.Admin, "listBackupProviderOfferings", api.Params{"zoneid": s.ZoneID})
	if err := errors.Join(err, offeredErr); err != nil {
		return "", err
	}
	return s.made.create(ctx, s.Admin, "importBackupOffering", api.Params{
		"name": "live", "description": "live", "zoneid": s.ZoneID, "externalid": offered.ExternalID, "allowuserdrivenbackups": "true",
	}, "deleteBackupOffering")
}
