package place

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
)

const (
	// reportSilenceLimit is long, because a server may work a report out before it sends a byte.
	reportSilenceLimit = 30 * time.Minute
	longestRetryWait   = 2 * time.Minute
	mostRedirects      = 10
)

// report is a Place that holds one file, at a web address.
type report struct {
	client   *retryablehttp.Client
	pattern  model.FilePattern
	settings model.HTTP
}

func newReport(pattern model.FilePattern, settings model.HTTP) *report {
	r := &report{pattern: pattern, settings: settings}
	r.client = &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: newTransport(reportSilenceLimit), CheckRedirect: r.checkRedirect},
		RetryWaitMin: 250 * time.Millisecond, RetryWaitMax: longestRetryWait, RetryMax: 5,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			if errors.Is(err, errBadRedirect) {
				return false, nil
			}
			return retryablehttp.DefaultRetryPolicy(ctx, response, err)
		},
		Backoff: func(least, most time.Duration, attempt int, response *http.Response) time.Duration {
			return min(most, retryablehttp.DefaultBackoff(least, most, attempt, response))
		},
	}
	return r
}

var errBadRedirect = errors.New("the server redirects in a circle, or from https to plain http")

// checkRedirect keeps credentials on their host. By itself, net/http sends a password
// on to another port or a subdomain, and any other header to anyone.
func (r *report) checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if len(via) >= mostRedirects || first.Scheme == "https" && next.URL.Scheme != "https" {
		return errBadRedirect
	}
	next.Header.Del("Referer")
	if !strings.EqualFold(next.URL.Host, first.Host) {
		next.Header.Del("Authorization")
		for name := range r.settings.Headers {
			next.Header.Del(name)
		}
	}
	return nil
}

func (r *report) List(_ context.Context, visit func(File) error) error {
	return visit(File{Shown: r.pattern.Server() + r.pattern.Glob, Size: -1})
}

// ask sends a request, which an ETag other than "" makes conditional.
func (r *report) ask(ctx context.Context, method, etag string) (*http.Response, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, method, r.pattern.URL.Reveal(), nil)
	if err != nil {
		return nil, err
	}
	if r.settings.User != "" {
		request.SetBasicAuth(r.settings.User, r.settings.Password.Reveal())
	}
	for name, value := range r.settings.Headers {
		request.Header.Set(name, value.Reveal())
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	return r.client.Do(request)
}

// query starts the ETag of a file, whose shown name leaves the address's query out.
func (r *report) query() string {
	sum := sha256.Sum256([]byte(r.pattern.URL.Reveal()))
	return hex.EncodeToString(sum[:4]) + " "
}

// describe fills in a file from a response. Without an ETag, its size and its time serve as one.
func (r *report) describe(file *File, response *http.Response) {
	file.Size, file.ETag = response.ContentLength, ""
	file.ModTime, _ = http.ParseTime(response.Header.Get("Last-Modified"))
	if tag := cmp.Or(response.Header.Get("ETag"), file.Stamp()); tag != "" {
		file.ETag = r.query() + tag
	}
}

func (r *report) Open(ctx context.Context, file *File, known string) (io.ReadCloser, error) {
	etag, isSameQuery := strings.CutPrefix(known, r.query())
	if isTag := strings.HasSuffix(etag, `"`); !isSameQuery || !isTag {
		etag = ""
	}
	if isSameQuery && etag == "" && r.isUnchanged(ctx, file, known) {
		return nil, ErrUnchanged
	}
	response, err := r.ask(ctx, http.MethodGet, etag)
	if err != nil {
		return nil, err
	}
	r.describe(file, response)
	content := bufio.NewReader(response.Body)
	switch status := response.StatusCode; {
	case status == http.StatusNotModified && etag != "", status == http.StatusOK && file.has(known):
		file.ETag, err = known, ErrUnchanged
	case status != http.StatusOK:
		err = r.refusal(fmt.Sprintf("the server answers %d %s", status, http.StatusText(status)), statusHints[status])
	case isWebPage(content):
		err = r.refusal("the server sends a web page in place of the file, perhaps to sign in", signInHint)
	default:
		return struct {
			io.Reader
			io.Closer
		}{content, response.Body}, nil
	}
	_ = response.Body.Close()
	return nil, err
}

// isUnchanged asks for the headers alone. A server that will not give them is asked for the file.
func (r *report) isUnchanged(ctx context.Context, file *File, known string) bool {
	response, err := r.ask(ctx, http.MethodHead, "")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	r.describe(file, response)
	return response.StatusCode == http.StatusOK && file.has(known)
}

const signInHint = "check the address, and user, password or headers under http"

var statusHints = map[int]string{
	http.StatusUnauthorized: signInHint, http.StatusForbidden: signInHint, http.StatusNotFound: "check the address",
}

func (r *report) refusal(cause, hint string) error {
	return &diag.Diagnostic{
		Position: r.pattern.Position, Hint: hint,
		Message: fmt.Sprintf("cannot fetch %s%s: %s", r.pattern.Server(), r.pattern.Glob, cause),
	}
}

// startOfPage needs a known tag or a closing one, since a header may be <DATE>,<CLOSE>.
var startOfPage = lazy.Regexp(
	`(?is)^\s*<(?:!doctype|!--|\?xml|html|head|body|form|script|meta|title|div|h1|.*</[a-z])`)

// isWebPage goes by the content, since many servers call every answer text/html.
func isWebPage(content *bufio.Reader) bool {
	start, _ := content.Peek(1024) // A failure shows again at the first real read.
	// Without its byte order mark and its zeros, markup in UTF-16 reads like any other.
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		start = bytes.TrimPrefix(start, []byte(mark))
	}
	return startOfPage().Match(bytes.ReplaceAll(start, []byte{0}, nil))
}

func (r *report) Check(context.Context, File) error { return nil }

func (r *report) Remove(context.Context, File) error { return errors.ErrUnsupported }

func (r *report) Close() error {
	r.client.HTTPClient.CloseIdleConnections()
	return nil
}
