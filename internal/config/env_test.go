package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const plantedSecret = "s3cr3tS3CR3T"

func loadEnvText(t *testing.T, text string) (Env, error) {
	t.Helper()
	for _, name := range append(settingNames(), apiKeyVariable, secretVariable, privateKeyVariable) {
		t.Setenv(name, "")
	}
	path := filepath.Join(t.TempDir(), ".env")
	write(t, path, text)
	return LoadEnv(path)
}

func TestEnvFilesAsPeopleSaveThemMeanTheSame(t *testing.T) {
	const clean = "RETRY_BUDGET=2\nBINANCE_API_KEY=abc\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, utf16,
		byteOrderMark + "RETRY_BUDGET=2\r\n\r\nBINANCE_API_KEY=abc",
		"# it's mine\nexport retry_budget = '2' # few\n  Binance_Api_Key=\" abc\"  \n",
		"retry_budget=9\n" + clean,
	} {
		env, err := loadEnvText(t, text)
		if want := map[string]string{"RETRY_BUDGET": "2", apiKeyVariable: "abc"}; err != nil || !maps.Equal(env.values, want) {
			t.Errorf("%q reads as %v, %v", text, env.values, err)
		}
	}
}

func TestEnvFaultsGiveTheCauseAndNeverQuoteTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"A=\"1\n2\"\nBINANCE_API_SECRET=\"%s\n":          ".env:3: not NAME=value",
		"A=1\n%s":                                        ".env:2: not NAME=value",
		"set BINANCE_API_SECRET=%s":                      ".env:1: not NAME=value",
		"\nRETRY_BUDGET=%s":                              ".env:2: RETRY_BUDGET: must be",
		"BINANCE_RETRY_SYNC_ON_1000=%s":                  ".env:1: BINANCE_RETRY_SYNC_ON_1000: must be",
		"BINANCE_API_SECRET=%s":                          "half of a key pair",
		"BINANCE_API_KEY=k\nBINANCE_API_SECRET=“%s”":     "BINANCE_API_SECRET holds",
		"BINANCE_API_KEY=k\nBINANCE_PRIVATE_KEY_FILE=%s": "path of a PEM file",
		"BINANCE_API_KEY=k\nBINANCE_API_SECRET=%s\nBINANCE_PRIVATE_KEY_FILE=x": "both set",
	} {
		env, err := loadEnvText(t, fmt.Sprintf(text, plantedSecret))
		if err == nil {
			_, _, err = Resolve(Document{}, env, nil)
		}
		if err == nil {
			_, err = env.Credentials()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), plantedSecret) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestCredentialsComeFromBothSourcesAndDoNotPrint(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "key.pem")
	write(t, keyFile, plantedSecret)
	env, err := loadEnvText(t, "BINANCE_API_KEY=file\nBINANCE_PRIVATE_KEY_FILE='"+keyFile+"'")
	must(t, err)
	t.Setenv(apiKeyVariable, "process")
	got, err := env.Credentials()
	if err != nil || got.APIKey != "process" || string(got.PrivateKey) != plantedSecret {
		t.Errorf("got %q, %q, %v", got.APIKey, got.PrivateKey, err)
	}
	if printed := fmt.Sprintf("%v %+v %#v", got, got, &got); strings.Contains(printed, "process") {
		t.Errorf("prints as %s", printed)
	}
}

func TestAMisspeltVariableWarns(t *testing.T) {
	env, err := loadEnvText(t, "EDITOR=vi\nGLOBAL_BINANCE_RSP=1\nRETRY_BUDGET=1")
	must(t, err)
	if got := env.Warnings(); len(got) != 1 || !strings.HasSuffix(got[0], ":2: this variable is ignored; did you mean GLOBAL_BINANCE_RPS?") {
		t.Errorf("got %q", got)
	}
}

func TestAnEmptyEnvFileWarns(t *testing.T) {
	if env, err := loadEnvText(t, ""); err != nil || len(env.Warnings()) != 1 {
		t.Errorf("got %q, %v", env.Warnings(), err)
	}
}

func FuzzParseEnv(f *testing.F) {
	f.Add("export A='1'\r\nb=\"x\ny\" # c\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseEnv([]byte(text + plantedSecret)); err != nil && strings.Contains(err.Error(), plantedSecret) {
			t.Fatalf("%v quotes the file", err)
		}
	})
}

func TestADollarSignInAnEnvFileIsText(t *testing.T) {
	env, err := parseEnv([]byte("A=x\nA=$A$A\nHEADROOM_REDIS=\"redis://:pa$SW0RD@host\"\nBINANCE_API_KEY=${A}\n"))
	if err != nil || env.values["A"] != "$A$A" || env.values[RedisVariable] != "redis://:pa$SW0RD@host" {
		t.Errorf("got %q, %v", env.values, err)
	}
	if w := env.Warnings(); len(w) != 1 || !strings.Contains(w[0], ":4: $NAME is not expanded") {
		t.Errorf("warnings: %q", w)
	}
}
