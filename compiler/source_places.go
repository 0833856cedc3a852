package compiler

import (
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

type sftpKeys struct {
	KeyFile    decode.Value[string] `yaml:"key_file" doc:"A private key. With neither it nor a password, the SSH agent's keys are used."`
	Password   decode.Value[string] `yaml:"password" doc:"The password, or the key's passphrase. Write it as ${NAME}."`
	KnownHosts decode.Value[string] `yaml:"known_hosts" doc:"The file of trusted host keys. Default ~/.ssh/known_hosts."`
}

type s3Keys struct {
	Endpoint decode.Value[string] `yaml:"endpoint" doc:"The address of a service other than Amazon's, such as https://storage.example.com."`
	Region   decode.Value[string] `yaml:"region" doc:"The bucket's region. By default AWS_REGION, or else the service is asked."`
}

type httpKeys struct {
	User     decode.Value[string]             `yaml:"user" doc:"The user's name, for basic authentication."`
	Password decode.Value[string]             `yaml:"password" doc:"The password. Write it as ${NAME}."`
	Headers  decode.Map[decode.Value[string]] `yaml:"headers" doc:"Headers to send, such as Authorization. Write a secret as ${NAME}."`
}

// buildPlaces takes the settings of remote files. Fill reads the environment.
func (k fileKeys) buildPlaces(b *builder, source *model.Source, fill func(decode.Value[string]) string) {
	source.SFTP = model.SFTP{
		KeyFile: localPath(b, fill(k.SFTP.V.KeyFile)), KnownHosts: localPath(b, fill(k.SFTP.V.KnownHosts)),
		Password: model.NewSecret(fill(k.SFTP.V.Password)),
	}
	source.S3 = model.S3{Endpoint: fill(k.S3.V.Endpoint), Region: fill(k.S3.V.Region)}
	if endpoint := source.S3.Endpoint; endpoint != "" && !endpointURL().MatchString(endpoint) {
		b.errorf(k.S3.V.Endpoint.At, "the endpoint is not a server's address").
			WithHint("write it as https://host or https://host:port, without a bucket or a password")
	}
	web := k.HTTP.V
	source.HTTP = model.HTTP{
		User: fill(web.User), Password: model.NewSecret(fill(web.Password)), Headers: map[string]model.Secret{},
	}
	if web.Password.Given() && !web.User.Given() {
		b.errorf(web.Password.KeyAt, "password needs a user").WithHint("a token goes under headers")
	}
	for _, header := range web.Headers {
		value := strings.TrimSpace(fill(header.Value))
		if !httpguts.ValidHeaderFieldName(header.Key) || !httpguts.ValidHeaderFieldValue(value) {
			b.errorf(header.KeyAt, "header %q has a character that HTTP does not allow there", header.Key)
		}
		source.HTTP.Headers[header.Key] = model.NewSecret(value)
	}
	// Addresses that differ only in their queries still need names of their own.
	count := map[string]int{}
	for i, pattern := range source.Files {
		if pattern.Scheme != model.SchemeHTTPS {
			continue
		}
		if k.DeleteAfterLoad.V {
			b.errorf(k.DeleteAfterLoad.KeyAt, "a file at a web address cannot be removed").WithHint("remove delete_after_load")
		}
		name := pattern.Server() + pattern.Glob
		if count[name]++; count[name] > 1 {
			source.Files[i].Glob += "#" + strconv.Itoa(count[name])
		}
	}
}

// The URL is not parsed as one, since ? is a wildcard in it.
var (
	urlScheme   = lazy.Regexp(`^([A-Za-z][A-Za-z0-9+]+)://`)
	sftpURL     = lazy.Regexp(`^(?i:sftp)://([^/]+)@((?:[^/@:\[\]]+|\[[^/\]]+\])(?::\d{1,5})?)(/.+)$`)
	s3URL       = lazy.Regexp(`^(?i:s3)://([\w.-]+)(/.+)$`)
	endpointURL = lazy.Regexp(`^https?://[^/@?#\s]+/?$`)
)

func filePattern(b *builder, text string, at diag.Position) model.FilePattern {
	pattern := model.FilePattern{Glob: filepath.ToSlash(text), Position: at}
	scheme, remote := urlScheme().FindStringSubmatch(text), sftpURL().FindStringSubmatch(text)
	switch {
	case strings.TrimSpace(text) == "":
		b.errorf(at, "files is empty")
	case strings.HasSuffix(text, "/") && (scheme == nil || !strings.HasPrefix(text, "http")):
		b.errorf(at, "files names a folder").WithHint("end it with a pattern, such as *.csv")
	case scheme == nil && strings.HasPrefix(text, "~/"):
		pattern.Glob = filepath.ToSlash(localPath(b, text))
	case scheme == nil:
	case strings.EqualFold(scheme[1], "s3"):
		return bucketPattern(b, text, at)
	case strings.EqualFold(scheme[1], "https"), strings.EqualFold(scheme[1], "http"):
		return webPattern(b, text, at)
	case !strings.EqualFold(scheme[1], "sftp"):
		b.errorf(at, "files cannot be fetched by %s", scheme[1]).
			WithHint("give a local path, or an address with sftp://, s3:// or https://")
	case remote == nil:
		b.errorf(at, "the SFTP address is incomplete").
			WithHint("write it as sftp://user@host/path or sftp://user@host:port/path")
	case strings.Contains(remote[1], ":"):
		b.errorf(at, "the SFTP address holds a password, and would be stored with every load").
			WithHint("move the password to the key sftp, as a ${NAME} from the environment")
	default:
		pattern.Scheme, pattern.User, pattern.Address, pattern.Glob = model.SchemeSFTP, remote[1], remote[2], remote[3]
	}
	return pattern
}

func bucketPattern(b *builder, text string, at diag.Position) model.FilePattern {
	parts := s3URL().FindStringSubmatch(text)
	if parts == nil {
		b.errorf(at, "the S3 address is not a bucket and a path").
			WithHint("write it as s3://bucket/path; credentials come from the environment")
		return model.FilePattern{Position: at}
	}
	return model.FilePattern{Scheme: model.SchemeS3, Address: parts[1], Glob: parts[2], Position: at}
}

func webPattern(b *builder, text string, at diag.Position) model.FilePattern {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "":
		b.errorf(at, "the web address is not valid").WithHint("write it as https://host/path")
	case address.User != nil:
		b.errorf(at, "the web address holds a user's name or a password").
			WithHint("move them to the key http, the password as a ${NAME} from the environment")
	case address.Scheme == "http" && address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback():
		b.errorf(at, "plain http would send the file and any password unencrypted").WithHint("use https://")
	case strings.Contains(address.Path, "*"):
		b.errorf(at, "a web address names one file, and cannot have a wildcard").WithHint("list each address under files")
	default:
		address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
		return model.FilePattern{
			Scheme: model.SchemeHTTPS, Address: address.Host, Glob: address.Path,
			URL: model.NewSecret(address.String()), Position: at,
		}
	}
	return model.FilePattern{Position: at}
}
