package report

import "testing"

func TestFoldCarriesBoundsUpwards(t *testing.T) {
	for _, tc := range []struct {
		readings       []reading
		median, spread string
	}{
		{nil, "–", ""},
		{[]reading{{0.01234, false}}, "12.3 ms", ""},
		{[]reading{{4, false}, {1, false}}, "2.5 s", "1 s – 4 s"},
		{[]reading{{30, true}, {1, false}, {2, false}}, "2 s", "1 s – ≥ 30 s"},
		{[]reading{{3, false}, {1, true}, {2, false}}, "≥ 2 s", "≥ 1 s – ≥ 3 s"},
	} {
		if got := fold(tc.readings, seconds); got.Median != tc.median || got.Range != tc.spread {
			t.Errorf("fold(%v) = %q, %q, want %q, %q", tc.readings, got.Median, got.Range, tc.median, tc.spread)
		}
	}
}
