package compiler

import (
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

var environmentPattern = lazy.Regexp(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// environment gives the value of a variable, or "".
type environment func(name string) string

// expand fills in ${NAME} and ${NAME:-default}, and lists the names that have no value.
// Empty counts as not set, since that is how CI systems pass a secret that they lack.
func (getenv environment) expand(text string, at diag.Position) (string, diag.List) {
	var unset diag.List
	expanded := environmentPattern().ReplaceAllStringFunc(text, func(reference string) string {
		parts := environmentPattern().FindStringSubmatch(reference)
		name, fallback := parts[1], parts[2]
		value := getenv(name)
		switch {
		case value == "" && fallback != "":
			return fallback[len(":-"):]
		case value == "":
			unset.Errorf(at, "the environment variable %s is not set", name).
				WithHint("set it, or give a default with ${%s:-default}", name)
		}
		return value
	})
	return expanded, unset
}

// secret fills in a setting's ${NAME}s. One that is not set is an error only for whoever needs the text.
func (getenv environment) secret(setting decode.Value[string]) model.Secret {
	text, unset := getenv.expand(setting.V, setting.At)
	if unset != nil {
		return model.MissingSecret(unset)
	}
	return model.NewSecret(text)
}
