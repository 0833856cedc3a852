package diag

import (
	"regexp"
	"strings"
)

var (
	secretText = regexp.MustCompile(`(?i)://|(password|token|secret|webhook|url) *[:=]`)
	// secretValues end in the group to hide: an address, and the value of a key, even a misspelt one, that may be secret.
	secretValues = []*regexp.Regexp{
		regexp.MustCompile(`://(\S*[^\s"'},\]])`),
		regexp.MustCompile(`(?i)(?:pass|pwd|token|secret|hook|\bur[li]|notify|dsn)\w*["']?\s*[:=]\s*("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^\s{].*)`),
	}
	// environmentValue is a value that only names a variable, with nothing after it that could be the rest of a secret.
	environmentValue = regexp.MustCompile(`^["']?\$\{\w+\}["']?\s*$`)
)

// LooksSecret reports whether a user's text may hold a password or a webhook's
// address, so that a message must not repeat it.
func LooksSecret(text string) bool { return secretText.MatchString(text) }

// hideSecrets masks a line of YAML, character for character, so that columns stay right.
func hideSecrets(line string) string {
	for _, pattern := range secretValues {
		line = pattern.ReplaceAllStringFunc(line, func(match string) string {
			value := pattern.FindStringSubmatch(match)[1]
			if environmentValue.MatchString(value) {
				return match
			}
			return strings.TrimSuffix(match, value) + stars(value)
		})
	}
	return line
}

// openSecret is a secret key whose value starts on the next line.
var openSecret = regexp.MustCompile(`(?i)^(\s*)(?:pass|pwd|token|secret|webhook|ur[li])\w*:\s*[|>]?[-+]?\s*$`)

func hideSecretLines(lines []string) {
	keyIndent := -1
	for i, line := range lines {
		value := strings.TrimLeft(line, " \t")
		if indent := len(line) - len(value); keyIndent >= 0 && (indent > keyIndent || value == "") {
			lines[i] = line[:indent] + stars(value)
			continue
		}
		keyIndent = -1
		if key := openSecret.FindStringSubmatch(line); key != nil {
			keyIndent = len(key[1])
		}
		lines[i] = hideSecrets(line)
	}
}

func stars(text string) string { return strings.Map(func(rune) rune { return '*' }, text) }
