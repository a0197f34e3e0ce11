package main

import "fmt"

const (
	shardsWanted = `max(forgefleet_pool_shards)`

	// zero is 0 only while a replica is scraped. With vector(0) a dead fleet would look healthy.
	zero = `0 * ` + shardsWanted

	shardsHeld = `(count(count by (shard) (forgefleet_shard_held)) or ` + zero + `)`
)

// orZero is for a total of series that a healthy fleet does not report.
func orZero(expr string) string { return expr + " or " + zero }

// orNone is orZero for a result by label. The stand-in has the value "none" for it.
func orNone(expr, label string) string {
	return fmt.Sprintf(`%s or on () label_replace(%s, %q, "none", "", "")`, expr, zero, label)
}

// rateBy is a counter's rate across all replicas.
func rateBy(labels, counter string) string {
	return fmt.Sprintf(`sum by (%s) (rate(%s[$__rate_interval]))`, labels, counter)
}

// quantile leaves out the NaN that a histogram without recent observations yields.
func quantile(q float64, labels, buckets string) string {
	return fmt.Sprintf(`histogram_quantile(%g, %s) >= 0`, q, rateBy(labels, buckets))
}

// increaseBy also counts what a new pod did before its first scrape, which increase alone would miss.
func increaseBy(labels, counter string) string {
	return fmt.Sprintf(
		`sum by (%[1]s) ((%[2]s unless last_over_time(%[2]s[1h] offset $__rate_interval)) or increase(%[2]s[$__rate_interval]))`,
		labels, counter)
}
