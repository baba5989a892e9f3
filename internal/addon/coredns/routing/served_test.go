package routing

import "testing"

func TestZoneOfPattern(t *testing.T) {
	for pattern, want := range map[string]string{
		`(.*)\.corp\.example`:     "corp.example.",
		`(.*).corp.example\.?$`:   "corp.example.",
		`^db\.corp\.example\.$`:   "db.corp.example.",
		`db\.corp\.example`:       "corp.example.",
		`(.*)-dev\.Corp\.example`: "corp.example.",
		`^db-(.*)`:                ".",
		`a\.example|b\.test`:      ".",
		`(.*)\.corp\.(com|net)`:   ".",
		`(`:                       ".",
	} {
		if got := zoneOfPattern(pattern); got != want {
			t.Errorf("%s ends in %s, want %s", pattern, got, want)
		}
	}
}
