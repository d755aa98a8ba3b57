package hiera

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var interpolation = regexp.MustCompile(`%\{\s*([^}]*?)\s*\}`)

func (l *Lookup) findEmpty() {
	datadirs := l.datadirs()
	candidates := make([][][]string, len(l.Locations))
	// isEmpty has what the levels with a single reading prove, for settling the others.
	isEmpty := map[string]bool{}
	for i, location := range l.Locations {
		if candidates[i] = fewestEmpty(location, datadirs); len(candidates[i]) == 1 {
			for _, name := range variables(location.Template) {
				isEmpty[name] = slices.Contains(candidates[i][0], name)
			}
		}
	}
	for i := range l.Locations {
		location := &l.Locations[i]
		agreeing := slices.DeleteFunc(slices.Clone(candidates[i]), func(candidate []string) bool {
			return slices.ContainsFunc(variables(location.Template), func(name string) bool {
				empty, known := isEmpty[name]
				return known && empty != slices.Contains(candidate, name)
			})
		})
		if len(agreeing) == 0 {
			agreeing = candidates[i]
		}
		location.Ambiguous = len(agreeing) > 1
		location.Empty = slices.DeleteFunc(variables(location.Template), func(name string) bool {
			return !slices.Contains(slices.Concat(agreeing...), name)
		})
	}
}

func variables(template string) []string {
	names := []string{}
	for _, groups := range interpolation.FindAllStringSubmatch(template, -1) {
		if groups[1] != "" && !slices.Contains(names, groups[1]) {
			names = append(names, groups[1])
		}
	}
	return names
}

var (
	dataExtensions = []string{".yaml", ".eyaml", ".json"}
	upwards        = regexp.MustCompile(`^(?:\.\.?/)+`)
	usualDatadir   = regexp.MustCompile(`^.*/(?:hiera)?data/`)
)

// wholeTemplate is the part of the path that the template made. Hiera 3's
// hierarchies leave out the extension.
func (l Location) wholeTemplate() string {
	template := upwards.ReplaceAllString(l.Template, "")
	if extension := path.Ext(l.Path); slices.Contains(dataExtensions, extension) && !strings.HasSuffix(template, extension) {
		template += extension
	}
	return template
}

// datadirs returns the folders that levels without variables give away, longest first.
func (l *Lookup) datadirs() (dirs []string) {
	for _, location := range l.Locations {
		if dir, ok := strings.CutSuffix(location.Path, "/"+location.wholeTemplate()); ok && !slices.Contains(dirs, dir) && len(dirs) < maxDatadirs {
			dirs = append(dirs, dir)
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return len(b) - len(a) })
	return dirs
}

// These bound the search, which doubles with each variable of a template.
const (
	maxVariables = 6
	maxDatadirs  = 8
)

// fewestEmpty returns each smallest set of variables that, being empty, makes the
// template give the path.
func fewestEmpty(location Location, datadirs []string) (candidates [][]string) {
	names := variables(location.Template)
	if len(names) == 0 || len(names) > maxVariables {
		return nil
	}
	// Without the datadir, its last folder could pass for the value of a variable that leads the template.
	anchors := []string{`(?:^|/)`}
	if dir := usualDatadir.FindString(location.Path); dir != "" {
		anchors = slices.Insert(anchors, 0, "^"+regexp.QuoteMeta(dir))
	}
	for _, dir := range slices.Backward(datadirs) {
		if strings.HasPrefix(location.Path, dir+"/") {
			anchors = slices.Insert(anchors, 0, "^"+regexp.QuoteMeta(dir)+"/")
		}
	}
	for _, anchor := range anchors {
		for _, empty := range subsets(names) {
			if (candidates == nil || len(empty) == len(candidates[0])) && gives(location, anchor, empty) {
				candidates = append(candidates, empty)
			}
		}
		if candidates != nil {
			break
		}
	}
	return candidates
}

// subsets lists every choice of the names, smallest first.
func subsets(names []string) [][]string {
	all := [][]string{{}}
	for _, name := range names {
		for _, without := range all {
			all = append(all, append(slices.Clone(without), name))
		}
	}
	slices.SortStableFunc(all, func(a, b []string) int { return len(a) - len(b) })
	return all
}

// gives reports whether the template comes to the path if just these variables are empty.
func gives(location Location, anchor string, empty []string) bool {
	const value = "\x00"
	filled := interpolation.ReplaceAllStringFunc(location.wholeTemplate(), func(text string) string {
		if name := interpolation.FindStringSubmatch(text)[1]; name == "" || slices.Contains(empty, name) {
			return ""
		}
		return value
	})
	// A folder that is empty vanishes from the path, or leaves two slashes.
	filled = path.Clean(filled)
	if strings.HasPrefix(filled, "/") && !strings.HasPrefix(location.Template, "/") {
		filled = filled[1:]
		if path.Clean(location.Path) == "/"+filled {
			return true // The slash made the path absolute.
		}
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimPrefix(filled, "/")), value, `[^/].*`)
	if !strings.HasPrefix(anchor, "^") {
		pattern = strings.ReplaceAll(pattern, `[^/].*`, `[^/]+`)
	}
	matched, _ := regexp.MatchString(anchor+pattern+"$", path.Clean(location.Path)) // Text that is not UTF-8 matches nothing.
	return matched
}
