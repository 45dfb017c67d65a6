package config

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// These parsers do not repeat the text they refuse, which may come from a file of secrets.

var decimalForm = regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)$`)

func formatDecimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func parseDecimal(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !decimalForm.MatchString(text) {
		return 0, cmp.Or(commaAdvice(text), errors.New("must be a number, 0 or more"))
	}
	return n, nil
}

func parseWhole(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil || n < 0 {
		return 0, errors.New("must be a whole number, in digits only")
	}
	return n, nil
}

func formatSeconds(d time.Duration) string {
	return formatDecimal(float64(d)/float64(time.Second)) + "s"
}

// ParseSeconds reads a number of seconds or a Go duration.
func ParseSeconds(text string) (time.Duration, error) {
	duration := strings.ToLower(text)
	if decimalForm.MatchString(text) {
		duration += "s"
	}
	d, err := time.ParseDuration(duration)
	if err != nil || d < 0 {
		return 0, cmp.Or(commaAdvice(text), errors.New("must be seconds or a duration, as in 45, 0.3 or 1m30s"))
	}
	return d, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}
