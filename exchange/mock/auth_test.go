package mock_test

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/exchange/mock"
)

const account = "GET /api/v3/account"

func TestARequestIsFreshWithinItsRecvWindow(t *testing.T) {
	inBubble(t, mock.Options{Skew: -3 * time.Second}, func(t *testing.T, c caller) {
		now := time.Now().Add(-3 * time.Second).UnixMilli()
		for query, code := range map[string]int{
			fmt.Sprint(now + 999):                             0,
			fmt.Sprint(now + 1000):                            -1021,
			fmt.Sprint(now - 5000):                            0,
			fmt.Sprint(now - 5001):                            -1021,
			fmt.Sprint(now-60_000, "&recvWindow=60000"):       0,
			fmt.Sprint(now, "&recvWindow=60001"):              -1131,
			fmt.Sprint(now*1000-10_500, "&recvWindow=10.500"): 0,
			fmt.Sprint(now*1000-10_501, "&recvWindow=10.500"): -1021,
			"soon": -1100,
			"":     -1102,
		} {
			equal(t, query, c.signed(account+"?timestamp="+query).Code, code)
		}
		equal(t, "-1021s", c.Stats().Stale, 3)
	})
}

func TestTheSignatureCoversTheRawQueryAndBody(t *testing.T) {
	inBubble(t, mock.Options{}, func(t *testing.T, c caller) {
		const order, query = "POST /api/v3/order?", "symbol=BTCUSDT&side=BUY"
		form := fmt.Sprint("side=SELL&type=MARKET&quantity=0%2E01&timestamp=", time.Now().UnixMilli())
		signature := "&signature=" + c.mac(query+form)
		placed := c.sendForm(order+query, form+signature).expect(t, 200, 0)
		equal(t, "the query wins", strings.Contains(placed.body, `"side":"BUY"`), true)
		c.sendForm(order+query+"&signature="+strings.ToUpper(c.mac(query+form)), form).expect(t, 200, 0)
		c.sendForm(order+query, strings.Replace(form, "%2E", ".", 1)+signature).expect(t, 400, -1022)
		c.sendForm(order+"side=BUY&symbol=BTCUSDT", form+signature).expect(t, 400, -1022)
		c.sendForm(order+query, form).expect(t, 400, -1102)
		caller{c.Server, t, "", ""}.signed(account).expect(t, 401, -2014)
		caller{c.Server, t, "stranger", mock.DemoSecret}.signed(account).expect(t, 401, -2015)
		equal(t, "-1022s", c.Stats().BadSignatures, 2)
	})
}

func TestEd25519AndRSASignatures(t *testing.T) {
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	rsaKey, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	options := mock.Options{Accounts: []mock.Account{{Key: "ed", PublicKey: edKey.Public()}, {Key: "rsa", PublicKey: rsaKey.Public()}}}
	inBubble(t, options, func(t *testing.T, c caller) {
		query := fmt.Sprint("timestamp=", time.Now().UnixMilli())
		digest := sha256.Sum256([]byte(query))
		byRSA, err := rsa.SignPKCS1v15(nil, rsaKey, crypto.SHA256, digest[:])
		if err != nil {
			t.Fatal(err)
		}
		for key, signature := range map[string][]byte{"ed": ed25519.Sign(edKey, []byte(query)), "rsa": byRSA} {
			c := caller{c.Server, t, key, ""}
			tail := query + "&signature=" + url.QueryEscape(base64.StdEncoding.EncodeToString(signature))
			c.send(account+"?"+tail).expect(t, 200, 0)
			c.send(account+"?recvWindow=9&"+tail).expect(t, 400, -1022)
			c.signed(account).expect(t, 400, -1022)
		}
	})
}
