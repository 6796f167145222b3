package headless

import (
	"cmp"
	"context"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/web/apphost"
)

// The browser's window, for a view whose size is not given.
const defaultWidth, defaultHeight = 800, 600

// Page is a view in a browser of its own.
type Page struct {
	Step session.Step // as it ran

	options apphost.Options
	view    *apphost.View
	tab     context.Context
	stop    func()
}

// Show runs a prepared step, shows its view, and waits for that to come to rest. A failure of the step is in
// Page.Step, and one of the view is in the report.
func Show(ctx context.Context, s *session.Session, step session.Step, options apphost.Options) (*Page, error) {
	options.Unattended, options.Theme = true, cmp.Or(options.Theme, "light")
	view, pages, err := apphost.OpenAlone(ctx, s, step, options)
	if err != nil {
		return nil, err
	}
	p := &Page{options: options, view: view}
	p.tab, p.stop, err = Launch(ctx, view.Hosts()...)
	if err == nil {
		context.AfterFunc(view.Context(), p.stop) // a stuck view would hold up each command to its browser
		err = p.resize(cmp.Or(options.Height, defaultHeight))
	}
	if err == nil { // chromedp.Navigate would wait for the page to load, which a view can put off for ever
		_, err = chromedp.Call(p.tab, page.Navigate, page.NavigateParams{URL: pages.URL(view.Route())})
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	p.Step = s.Run(ctx, step)
	view.Finish(p.Step)
	p.poll(ctx, func() bool {
		report := view.Report()
		return report.Initialized || len(report.Errors) > 0
	})
	p.settle(ctx)
	return p, nil
}

// Close ends the view and the browser.
func (p *Page) Close() {
	p.view.Close()
	if p.stop != nil {
		p.stop()
	}
}

func (p *Page) resize(height int) error {
	_, err := run(p, chromedp.EmulateViewport(int64(cmp.Or(p.options.Width, defaultWidth)), int64(height)))
	return err
}

func run[T any](p *Page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.tab, 3*apphost.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// poll reports whether a condition came true in time.
func (p *Page) poll(ctx context.Context, isMet func() bool) bool {
	for deadline := time.Now().Add(apphost.Patience); !isMet(); time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil || p.view.Context().Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (p *Page) settle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, apphost.Patience)
	defer cancel()
	p.view.Settle(ctx)
}

func (p *Page) probe(ctx context.Context, function string, arguments ...string) (rawjson.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*apphost.Patience) // so that a stuck view is named as such first
	defer cancel()
	return p.view.Probe(ctx, function, arguments...)
}

// Err is the verdict on the view so far.
func (p *Page) Err() error { return p.view.Report().Err() }

// Report returns what the view shows, and what it has done.
func (p *Page) Report(ctx context.Context) apphost.Report {
	text, err := p.probe(ctx, "text")
	report := p.view.Report()
	report.Text = text.Text()
	if err != nil && len(report.Errors) == 0 {
		report.Errors = append(report.Errors, err.Error())
	}
	return report
}

// Await returns the first report that meets a condition, or else the last.
func (p *Page) Await(ctx context.Context, isMet func(apphost.Report) bool) (report apphost.Report) {
	p.poll(ctx, func() bool {
		report = p.Report(ctx)
		return isMet(report)
	})
	return report
}

// Click clicks what has this label or text, once there is such a thing.
func (p *Page) Click(ctx context.Context, label string) error {
	var point rawjson.Value
	isFound := p.poll(ctx, func() bool {
		point, _ = p.probe(ctx, "locate", label)
		return point.IsObject()
	})
	if !isFound {
		return cmp.Or[error](p.Err(), fault.Failed.Errorf("the view has nothing named %q that can be clicked", label))
	}
	defer p.settle(ctx)
	_, err := run(p, chromedp.MouseClickXY(point.Get("x").Float(), point.Get("y").Float()))
	return cmp.Or(p.Err(), err)
}

// Fill sets the field that has this label or follows this text, once there is such a field.
func (p *Page) Fill(ctx context.Context, label, value string) error {
	isFilled := p.poll(ctx, func() bool {
		isTaken, _ := p.probe(ctx, "fill", label, value)
		return isTaken.Bool()
	})
	if !isFilled {
		return cmp.Or[error](p.Err(), fault.Failed.Errorf("the view has no field named %q that takes %q", label, value))
	}
	p.settle(ctx)
	return nil
}

// Screenshot returns a PNG of the view. One whose size was not given is as high as it asks to be.
func (p *Page) Screenshot(ctx context.Context) ([]byte, error) {
	if wanted := p.view.Report().Height; p.options.Height == 0 && wanted >= 1 && wanted != defaultHeight {
		if err := p.resize(int(wanted)); err != nil {
			return nil, err
		}
		p.settle(ctx)
	}
	return run(p, chromedp.CaptureScreenshot())
}
