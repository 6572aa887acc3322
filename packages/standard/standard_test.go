package standard

import "testing"

func TestEachDoorIsListedOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range Doors {
		if d.Name == "" || seen[d.Name] {
			t.Errorf("the name %q is empty or listed twice", d.Name)
		}
		seen[d.Name] = true
	}
}
