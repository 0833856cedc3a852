package diag

import "regexp"

var secretText = regexp.MustCompile(`(?i)://|(password|token|secret|webhook|url) *[:=]`)

// LooksSecret reports whether a user's text may hold a password or a webhook's
// address, so that a message must not repeat it.
func LooksSecret(text string) bool { return secretText.MatchString(text) }
