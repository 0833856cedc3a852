package diag

import (
	"path"
	"regexp"
	"strings"

	"github.com/xform/xform/internal/lazy"
)

var (
	secretText = lazy.Regexp(`(?i)://|(password|token|secret|webhook|url) *[:=]`)
	keyPattern = lazy.Regexp(`(\w+)["']?[ \t]*:[ \t]*`)
	// valuePattern takes the rest of the line for a value without quotes, since a comma may be part of it.
	valuePattern = lazy.Regexp(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^{:].*)`)
	// onlyVariable is a value that names a variable, with no default that could be a secret.
	onlyVariable = lazy.Regexp(`^["']?\$\{\w+\}["']?[\s}]*$`)
	blockStart   = lazy.Regexp(`^(?:[|>][-+]?)?\s*$`)
)

// LooksSecret reports whether a user's text may hold a password or a webhook's
// address, so that a message must not repeat it.
func LooksSecret(text string) bool { return secretText().MatchString(text) }

// secrets says where a kind of file may hold them.
type secrets struct {
	keys []string
	// inText has one group, which is hidden.
	inText *regexp.Regexp
}

var (
	projectSecrets = secrets{
		[]string{"url", "password", "token", "access_token", "webhook", "notify"},
		regexp.MustCompile(`(?i)(?:://|password *=)(.*[^\s"'},\]])`),
	}
	// A definition's SQL may well hold an address, or a column named url, and is more useful shown.
	definitionSecrets = secrets{
		[]string{"password", "passphrase"}, regexp.MustCompile(`://[^/:@\s]*:(\S*)@`),
	}
)

// hideSecrets masks the lines of a file in place, character for character, so that columns stay right.
func hideSecrets(file string, lines []string) {
	rules := definitionSecrets
	if path.Base(file) == "xform.yaml" {
		rules = projectSecrets
	}
	// openKey is the indentation of a secret key whose value goes on below it.
	openKey := -1
	for i, line := range lines {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text)
		if openKey >= 0 && (indent > openKey || text == "") {
			lines[i] = line[:indent] + stars(text)
			continue
		}
		openKey = -1
		if key := keyPattern().FindStringSubmatch(text); key != nil && key[1] != "notify" && rules.isKey(key[1]) &&
			strings.HasPrefix(text, key[0]) && blockStart().MatchString(text[len(key[0]):]) {
			openKey = indent
		}
		lines[i] = rules.hide(line)
	}
}

// isKey also takes a misspelt key, which is just what a diagnostic would point at.
func (s secrets) isKey(word string) bool {
	// The headers of a request are matched exactly, since a column's header is no secret.
	return word == "headers" || Nearest(word, s.keys) != ""
}

func (s secrets) hide(line string) string {
	var shown strings.Builder
	for {
		key := keyPattern().FindStringSubmatchIndex(line)
		if key == nil {
			break
		}
		shown.WriteString(line[:key[1]])
		isSecret := s.isKey(line[key[2]:key[3]])
		if line = line[key[1]:]; !isSecret {
			continue
		}
		value := valuePattern().FindString(line)
		if line = line[len(value):]; !onlyVariable().MatchString(value) {
			value = stars(value)
		}
		shown.WriteString(value)
	}
	line = shown.String() + line
	if at := s.inText.FindStringSubmatchIndex(line); at != nil {
		line = line[:at[2]] + stars(line[at[2]:at[3]]) + line[at[3]:]
	}
	return line
}

func stars(text string) string { return strings.Map(func(rune) rune { return '*' }, text) }
