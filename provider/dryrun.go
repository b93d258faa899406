package provider

import "context"

// rehearsal is Kubernetes for a dry run. It reads the Nodes and reports as
// usual, but changes no Node or pod and leaves the stored journal alone.
type rehearsal struct{ Kubernetes }

func (*rehearsal) JournalVersion() string { return "" }

func (*rehearsal) ReadJournal(context.Context) (JournalRecord, error) { return JournalRecord{}, nil }

func (*rehearsal) WriteJournal(_ context.Context, data, _ string) (JournalRecord, error) {
	return JournalRecord{Data: data}, nil
}

func (*rehearsal) SetProviderID(context.Context, Node, string) error { return nil }
func (*rehearsal) HandBack(context.Context, Node, bool) error        { return nil }
func (*rehearsal) Keep(context.Context, Node, string) error          { return nil }
func (*rehearsal) ForceDelete(context.Context, Pod) error            { return nil }
