package promises

import (
	"fmt"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// hidden says that no other module can write this name.
func hidden(name types.Object) bool {
	return name.Pkg() != nil && strings.HasPrefix(name.Pkg().Path(), module) &&
		(!name.Exported() || notOffered.MatchString(name.Pkg().Path()))
}

// publicNames maps each hidden type to the first alias that offers it.
func publicNames(packages []*types.Package) map[types.Object]types.Object {
	names := map[types.Object]types.Object{}
	for _, pkg := range packages {
		for _, name := range exported(pkg) {
			if _, isType := name.(*types.TypeName); isType {
				if named, ok := types.Unalias(name.Type()).(*types.Named); ok && hidden(named.Obj()) && names[named.Obj()] == nil {
					names[named.Obj()] = name
				}
			}
		}
	}
	return names
}

func exported(pkg *types.Package) (objects []types.Object) {
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

// declarations is one package's API as Go source, in which a hidden type is
// declared under the name that callers know it by.
type declarations struct {
	pkg    *types.Package
	public map[types.Object]types.Object
	// imports are by the name that the source gives them.
	imports map[string]*types.Package
	// nameless are the hidden types that callers meet but have no name for.
	nameless []types.Object
	body     strings.Builder
}

func declare(pkg *types.Package, public map[types.Object]types.Object) (string, error) {
	d := &declarations{pkg: pkg, public: public, imports: map[string]*types.Package{}}
	for _, object := range exported(pkg) {
		d.object(object)
	}
	for i := 0; i < len(d.nameless); i++ { //nolint:intrange // Declaring one type can add another.
		d.definedType(d.name(d.nameless[i]), d.nameless[i].Type().(*types.Named))
	}
	source := "package " + pkg.Name() + "\n\n"
	for _, name := range slices.Sorted(maps.Keys(d.imports)) {
		source += fmt.Sprintf("import %s %q\n", name, d.imports[name].Path())
	}
	formatted, err := format.Source([]byte(source + d.body.String()))
	return string(formatted), err
}

func (d *declarations) object(object types.Object) {
	name, typ := object.Name(), object.Type()
	switch object := object.(type) {
	case *types.Const:
		spelled := d.spell(typ)
		if strings.HasPrefix(spelled, "untyped ") {
			spelled = ""
		}
		fmt.Fprintf(&d.body, "const %s %s = %s\n", name, spelled, object.Val().ExactString())
	case *types.Var:
		fmt.Fprintf(&d.body, "var %s %s\n", name, d.spell(typ))
	case *types.Func:
		d.function(name, typ)
	case *types.TypeName:
		if named, ok := types.Unalias(typ).(*types.Named); ok && (named.Obj() == object || d.public[named.Obj()] == object) {
			d.definedType(name, named)
		} else {
			fmt.Fprintf(&d.body, "type %s = %s\n", name, d.spell(types.Unalias(typ)))
		}
	}
}

func (d *declarations) function(head string, signature types.Type) {
	fmt.Fprintf(&d.body, "func %s%s { panic(0) }\n", head, strings.TrimPrefix(d.spell(signature), "func"))
}

func (d *declarations) definedType(name string, named *types.Named) {
	if structure, ok := named.Underlying().(*types.Struct); ok {
		fmt.Fprintf(&d.body, "type %s struct {\n%s}\n", name, d.fields(structure))
	} else {
		fmt.Fprintf(&d.body, "type %s %s\n", name, d.spell(named.Underlying()))
	}
	for method := range named.Methods() {
		receiver := name
		if _, pointer := method.Signature().Recv().Type().(*types.Pointer); pointer {
			receiver = "*" + name
		}
		if method.Exported() {
			d.function("("+receiver+") "+method.Name(), method.Type())
		}
	}
}

// fields keeps of the unexported fields only what a caller can tell: whether
// they forbid ==.
func (d *declarations) fields(structure *types.Struct) (fields string) {
	for field := range structure.Fields() {
		if field.Embedded() {
			fields += d.spell(field.Type()) + "\n"
		} else if field.Exported() {
			fields += field.Name() + " " + d.spell(field.Type()) + "\n"
		}
	}
	if !types.Comparable(structure) {
		fields += "_ [0]func()\n"
	}
	return fields
}

var (
	qualified = regexp.MustCompile(`<([^<>]+)>\.(\w+)`)
	// The compiler gives such a name to a result that has none.
	compilerName = regexp.MustCompile(`#\w+`)
)

func (d *declarations) spell(typ types.Type) string {
	packages := map[string]*types.Package{}
	text := types.TypeString(typ, func(pkg *types.Package) string {
		packages[pkg.Path()] = pkg
		return "<" + pkg.Path() + ">"
	})
	return qualified.ReplaceAllStringFunc(compilerName.ReplaceAllString(text, "_"), func(match string) string {
		parts := qualified.FindStringSubmatch(match)
		return d.name(packages[parts[1]].Scope().Lookup(parts[2]))
	})
}

func (d *declarations) name(object types.Object) string {
	if alias, ok := object.Type().(*types.Alias); ok && hidden(object) {
		return d.spell(alias.Rhs())
	}
	if public := d.public[object]; public != nil {
		object = public
	}
	switch pkg := object.Pkg(); {
	case hidden(object):
		if !slices.Contains(d.nameless, object) {
			d.nameless = append(d.nameless, object)
		}
		return pkg.Name() + "_" + object.Name()
	case pkg == d.pkg:
		return object.Name()
	default:
		name := pkg.Name()
		for d.imports[name] != nil && d.imports[name] != pkg {
			name += "_"
		}
		d.imports[name] = pkg
		return name + "." + object.Name()
	}
}
