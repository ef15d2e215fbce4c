import assert from "node:assert/strict";
import { HUB, SHOP, worlds } from "./world";

const VMS = 'Resources | where type =~ "microsoft.compute/virtualmachines" | project';

describe("the emulator's Resource Graph", () => {
    const world = worlds();

    async function post(w, body) {
        const url = `${(await w.env()).CAPACITY_BUFFER_ENDPOINT}/providers/Microsoft.ResourceGraph/resources?api-version=2022-10-01`;
        const reply = await fetch(url, { method: "POST", body: JSON.stringify(body) });
        return { status: reply.status, headers: reply.headers, ...((await reply.json()) as any) };
    }

    it("truncates a query with no id, and repeats rows of one with no order", async () => {
        const w = world({ scrambleCase: false });
        w.run(4);
        const cut = await post(w, { query: `${VMS} size = properties.hardwareProfile.VMSize`, options: { $top: 1 } });
        assert.deepEqual([cut.resultTruncated, cut.$skipToken, cut.data], ["true", undefined, [{ size: null }]]);
        const first = await post(w, { query: `${VMS} id`, options: { $top: 2 } });
        const second = await post(w, { query: `${VMS} id`, options: { $top: 2, $skipToken: first.$skipToken } });
        assert.deepEqual(second.data.toReversed(), first.data);
    });

    it("leaves an unreadable subscription out, and refuses only where all are", async () => {
        const w = world();
        for (const subscriptionId of [HUB, SHOP]) w.run(1, { subscriptionId });
        w.azure.subscription(SHOP).state = "forbidden";
        assert.equal((await post(w, { query: `${VMS} id`, subscriptions: [HUB, SHOP] })).totalRecords, 1);
        assert.equal((await post(w, { query: `${VMS} id`, subscriptions: [SHOP] })).status, 403);
        assert.equal((await post(w, { query: "Resources | summarize count()" })).status, 501);
    });

    it("allows 15 queries in 5 seconds, and rounds the wait down", async () => {
        const w = world({ throttle: true });
        w.run(1);
        const seen: string[] = [];
        for (let n = 0; n < 16; n++, w.now += 100) {
            const { status, headers } = await post(w, { query: `${VMS} id` });
            seen.push(
                `${status} ${headers.get("x-ms-user-quota-remaining")} ${headers.get("x-ms-user-quota-resets-after")}`,
            );
        }
        assert.deepEqual([seen[0], ...seen.slice(14)], ["200 14 00:00:05", "200 0 00:00:03", "429 0 00:00:03"]);
    });
});
