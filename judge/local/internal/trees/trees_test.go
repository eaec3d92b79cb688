package trees

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestFitRecoversAPlantedRuleInEveryPlaceOfABatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	examples := make([]Example, 2000)
	for i := range examples {
		e := &examples[i]
		e.Features[3], e.Features[90], e.Weight = uint8(random.IntN(Levels)), uint8(random.IntN(Levels)), 10
		if e.Features[3] > 40 && e.Features[90] < 20 {
			e.Needed = 0.5
		}
	}
	forest := Fit(examples, 120)
	for start := 0; start < len(examples); start += BatchSize {
		var batch Batch
		for place := range BatchSize {
			batch.Set(place, &examples[start+place].Features)
		}
		for place, chance := range forest.Chances(&batch) {
			if e := examples[start+place]; math.Abs(float64(chance-e.Needed)) > 0.15 {
				t.Fatalf("features %d and %d give %.3f, want %v", e.Features[3], e.Features[90], chance, e.Needed)
			}
		}
	}
	if model := (Model{Names: forest, Quotes: forest[:2]}); !reflect.DeepEqual(Decode(model.Encode()), model) || !reflect.DeepEqual(forest, Fit(examples, 120)) {
		t.Error("decoding, or fitting again, gave another model")
	}
}
