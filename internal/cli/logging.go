package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/forgefleet/forgefleet/internal/problem"
)

// debugLevel is logr's V(1) and no more: at higher verbosity client-go logs bodies, Secrets included.
const debugLevel slog.Level = -1

type logging struct{ level, format string }

func (l *logging) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&l.level, "log-level", "info", "debug, info or error")
	flags.StringVar(&l.format, "log-format", "json", "json or text")
}

// setUp returns the logger, and makes the libraries use it.
func (l *logging) setUp(out io.Writer) (logr.Logger, error) {
	level, ok := map[string]slog.Level{"debug": debugLevel, "info": slog.LevelInfo, "error": slog.LevelError}[l.level]
	if !ok {
		return logr.Logger{}, fmt.Errorf("--log-level must be debug, info or error, not %q", l.level)
	}
	opts := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Value.Kind() == slog.KindDuration {
			return slog.String(attr.Key, attr.Value.Duration().String())
		}
		if level, ok := attr.Value.Any().(slog.Level); ok && level < slog.LevelInfo {
			return slog.String(attr.Key, slog.LevelDebug.String())
		}
		return attr
	}}

	var log logr.Logger
	switch l.format {
	case "json":
		log = logr.FromSlogHandler(demoteExpected{slog.NewJSONHandler(out, opts)})
	case "text":
		log = logr.FromSlogHandler(demoteExpected{slog.NewTextHandler(out, opts)})
	default:
		return log, fmt.Errorf("--log-format must be json or text, not %q", l.format)
	}
	klog.SetLoggerWithOptions(log, klog.ContextualLogger(true))
	ctrllog.SetLogger(log)
	return log, nil
}

// demoteExpected lowers the level of the errors that a healthy fleet has.
type demoteExpected struct{ slog.Handler }

func (h demoteExpected) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError {
		for attr := range record.Attrs {
			switch err, _ := attr.Value.Any().(error); {
			case errors.Is(err, context.Canceled):
				// A handover and a shutdown cancel calls on purpose, and client-go reports that as an error.
				record.Level = debugLevel
			case problem.IsOutOfTurn(err):
				record.Level = slog.LevelInfo
			}
		}
	}
	if !h.Enabled(ctx, record.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h demoteExpected) WithAttrs(attrs []slog.Attr) slog.Handler {
	return demoteExpected{h.Handler.WithAttrs(attrs)}
}

func (h demoteExpected) WithGroup(name string) slog.Handler {
	return demoteExpected{h.Handler.WithGroup(name)}
}
