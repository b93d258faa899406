package protos_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/cks-autoscaler/cks-autoscaler/externalgrpc/protos"
)

func TestTheDescriptorIsTheUnionOfAllReleases(t *testing.T) {
	table, err := os.ReadFile("testdata/protocol.txt")
	if err != nil {
		t.Fatal(err)
	}
	kubernetesMessage := regexp.MustCompile(`k8s\.io\.\S+`)
	var want []string
	for line := range strings.Lines(string(table)) {
		if !strings.HasPrefix(line, "#") {
			entry, _, _ := strings.Cut(strings.TrimSpace(line), ";")
			want = append(want, kubernetesMessage.ReplaceAllString(entry, "bytes"))
		}
	}
	got := entries(protos.File_externalgrpc_proto)
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-table +descriptor):\n%s", diff)
	}
}

func entries(file protoreflect.FileDescriptor) []string {
	short := func(d protoreflect.Descriptor) string {
		return strings.TrimPrefix(string(d.FullName()), string(file.Package())+".")
	}
	var typeOf func(protoreflect.FieldDescriptor) string
	typeOf = func(field protoreflect.FieldDescriptor) string {
		switch {
		case field.IsMap():
			return fmt.Sprintf("map<%s, %s>", typeOf(field.MapKey()), typeOf(field.MapValue()))
		case field.Message() != nil:
			return short(field.Message())
		case field.Enum() != nil:
			return string(field.Enum().Name())
		}
		return field.Kind().String()
	}

	out := []string{"package " + string(file.Package())}
	for _, service := range all(file.Services()) {
		for _, method := range all(service.Methods()) {
			arrow := "->"
			if method.IsStreamingClient() || method.IsStreamingServer() {
				arrow = "streams"
			}
			out = append(out, fmt.Sprintf("rpc %s %s %s %s", short(method), short(method.Input()), arrow, short(method.Output())))
		}
	}
	for _, message := range all(file.Messages()) {
		out = append(out, "message "+short(message))
		for _, field := range all(message.Fields()) {
			kind := typeOf(field)
			if field.IsList() {
				kind = "repeated " + kind
			}
			out = append(out, fmt.Sprintf("field %s %d %s", short(field), field.Number(), kind))
		}
		for _, enum := range all(message.Enums()) {
			for _, value := range all(enum.Values()) {
				out = append(out, fmt.Sprintf("enum %s.%s %d", short(enum), value.Name(), value.Number()))
			}
		}
	}
	return out
}

func all[T any](list interface {
	Len() int
	Get(int) T
}) []T {
	items := make([]T, list.Len())
	for i := range items {
		items[i] = list.Get(i)
	}
	return items
}
