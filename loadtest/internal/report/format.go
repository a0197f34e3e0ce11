package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

const (
	absent = "–"
	mib    = 1 << 20
)

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// number writes three significant digits, or the whole part if that is longer, and never an exponent.
func number(v float64) string {
	if !finite(v) {
		return absent
	}
	if v == 0 {
		return "0"
	}
	decimals := max(0, 2-int(math.Floor(math.Log10(math.Abs(v)))))
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	if decimals > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

func seconds(v float64) string {
	if v > 0 && v < 0.9995 {
		return number(v*1000) + " ms"
	}
	return number(v) + " s"
}

// size takes 0 for unknown, as the results do.
func size(bytes float64) string {
	if bytes == 0 {
		return absent
	}
	return number(bytes/mib) + " MiB"
}

func quantile(q result.Quantile) string { return atLeast(q.AtLeast) + seconds(q.Seconds) }

func atLeast(bound bool) string {
	if bound {
		return "≥ "
	}
	return ""
}

// deviation is a prediction's error, relative to what was measured.
func deviation(p result.Prediction) string {
	percent := 100 * (p.Predicted - p.Measured) / p.Measured
	if !finite(percent) {
		return absent
	}
	return fmt.Sprintf("%+.1f%%", percent)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
