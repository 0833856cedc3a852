package compiler

import (
	"os"
	"regexp"

	"github.com/xform/xform/internal/decode"
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/model"
)

var environmentPattern = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// expand fills in ${NAME} and ${NAME:-default}, and lists the names that have no value.
// As in a shell, the default also replaces an empty value.
func expand(text string, at diag.Position) (string, diag.List) {
	var unset diag.List
	expanded := environmentPattern.ReplaceAllStringFunc(text, func(reference string) string {
		parts := environmentPattern.FindStringSubmatch(reference)
		name, fallback := parts[1], parts[2]
		value, found := os.LookupEnv(name)
		switch {
		case value == "" && fallback != "":
			return fallback[len(":-"):]
		case !found:
			unset.Errorf(at, "the environment variable %s is not set", name).
				WithHint("set it, or give a default with ${%s:-default}", name)
		}
		return value
	})
	return expanded, unset
}

// secret fills in a setting's ${NAME}s. One that is not set is an error only for whoever needs the text.
func secret(setting decode.Value[string]) model.Secret {
	text, unset := expand(setting.V, setting.At)
	if unset != nil {
		return model.MissingSecret(unset)
	}
	return model.NewSecret(text)
}
