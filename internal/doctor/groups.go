package doctor

// groups gathers names under a common key, as one cause tends to strike many
// pods or Nodes. The keys keep the order in which they came.
type groups[K comparable] struct {
	keys  []K
	names map[K][]string
}

// add ignores a name that is the key's latest already.
func (g *groups[K]) add(key K, name string) {
	if g.names == nil {
		g.names = map[K][]string{}
	}
	names := g.names[key]
	if len(names) == 0 {
		g.keys = append(g.keys, key)
	} else if names[len(names)-1] == name {
		return
	}
	g.names[key] = append(names, name)
}
