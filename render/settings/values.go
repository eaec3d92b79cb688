package settings

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// This file parses the settings' values. An error says what a value must be.

// auto leaves a lifetime or a price to the model and the recorded usage.
const auto = "auto"

func orZero(value string) string {
	if value == auto {
		return "0"
	}
	return value
}

func number(field *float64, value string, most float64) error {
	parsed, err := strconv.ParseFloat(value, 64)
	// NaN is in no range.
	if inRange := parsed >= 0 && parsed <= most; err != nil || !inRange {
		return fmt.Errorf("a number from 0 to %g", most)
	}
	*field = parsed
	return nil
}

func count(field *int, value string) error {
	digits, inThousands := strings.CutSuffix(strings.ToLower(value), "k")
	parsed, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return errors.New("a whole number, such as 5 or 80k")
	}
	*field = int(parsed)
	if inThousands {
		*field *= 1000
	}
	return nil
}

func duration(field *time.Duration, value string) error {
	parsed, err := time.ParseDuration(value)
	if err != nil || parsed < 0 {
		return errors.New("a duration with its unit, such as 30s, 5m or 1h")
	}
	*field = parsed
	return nil
}
