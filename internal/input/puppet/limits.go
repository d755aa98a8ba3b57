package puppet

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// These keep the time and memory that a document takes in step with its size.
const (
	// maxValues is more than Puppet writes in [MaxSize]. Each takes about 200 bytes to read.
	maxValues = 5_000_000
	maxDepth  = 200
	// Aliases may make a document aliasGrowth times as large, and aliasAllowance larger still.
	aliasGrowth    = 4
	aliasAllowance = 1 << 20
)

var (
	errTooManyValues = fmt.Errorf("%w of 5 million values", ErrTooLarge)
	errTooDeep       = fmt.Errorf("%w of %d levels of nesting", ErrTooLarge, maxDepth)
	errTooAliased    = fmt.Errorf("%w on aliases, which may make it %d times as large", ErrTooLarge, aliasGrowth)
)

// checkValues counts the marks that can begin a value, since a parser would have spent the memory by then.
func checkValues(document []byte, marks ...string) error {
	if len(document) <= maxValues {
		return nil
	}
	values := 0
	for _, mark := range marks {
		values += bytes.Count(document, []byte(mark))
	}
	if values > maxValues {
		return errTooManyValues
	}
	return nil
}

func checkYAMLValues(document []byte) error {
	return checkValues(document, "\n", ",", "[", "{", "- ", "? ")
}

func loadTree(document []byte) (*yaml.Node, error) {
	if err := checkYAMLValues(document); err != nil {
		return nil, err
	}
	var (
		tree    yaml.Node
		tooDeep bool
	)
	err := yaml.Load(document, &tree, yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if tooDeep = depth > maxDepth; tooDeep {
			return errTooDeep
		}
		return nil
	}))))
	if tooDeep {
		return nil, errTooDeep
	} else if err != nil {
		return nil, err
	}
	room := aliasGrowth*len(document) + aliasAllowance
	return &tree, measure(&tree, &room, 0)
}

// measure follows the aliases, and takes the size of all that it meets from room.
// The library's own check does not see into a value that unmarshals itself.
func measure(node *yaml.Node, room *int, depth int) error {
	if *room -= 1 + len(node.Value); *room < 0 {
		return errTooAliased
	}
	if depth > 2*maxDepth { // The parser counts flow and block levels apart.
		return errTooDeep
	}
	if node.Kind == yaml.AliasNode {
		return measure(node.Alias, room, depth+1)
	}
	for _, child := range node.Content {
		if err := measure(child, room, depth+1); err != nil {
			return err
		}
	}
	return nil
}
