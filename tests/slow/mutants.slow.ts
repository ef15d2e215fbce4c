import assert from "node:assert/strict";
import { mutant } from "../simulation/mutant";

describe("the fault simulation, on a copy of the product with a guard taken out", function () {
    this.timeout(300_000);
    const { replace, breach } = mutant();

    it("catches a rerun that trusts its reads after a kill", async () => {
        await replace("provider/reconcile/observed.ts", /this.reads = "doubted";/g);
        assert.match(await breach("--only immediate-rerun --from 33"), /broke promise [127] /);
    });

    it("catches a proxy's 404 that is taken for absence", async () => {
        await replace("provider/azure/sdk/replies.ts", /reply.status === 404 &&/g, "false &&");
        await replace("provider/azure/errors.ts", /\.test\(error\.code\),/g, '.test("NotFound"),');
        assert.match(await breach("--only foreign-404"), /broke promise [1258] /);
    });

    it("catches a release before scaleDown.after", async () => {
        await replace("provider/planning/surplus.ts", /millis\(size.scaleDown.after\)/g, "0");
        assert.match(await breach("--only none"), /scaleDown.after is/);
    });

    it("catches capacity that a killed first deployment left unnamed", async () => {
        await replace("provider/reconcile/search.ts", /await updateStranded\(.*;/g, "true;");
        assert.match(await breach("--only moved-first-up --from 2"), /broke stranded /);
    });

    it("catches a log that is pruned by a wrong clock", async () => {
        await replace("autopilot/tick/cycle.ts", /Math\.min\(azureTime, hostTime\)/g, "hostTime");
        assert.match(await breach("--only wrong-clock"), /dropped the log's entry/);
    });

    it("catches a deleted consumer that blocks the others", async () => {
        await replace("provider/reconcile/sharing.ts", /deleted.length === 0/g, "true");
        assert.match(await breach("--only dead-consumer --from 2"), /A deleted consumer kept/);
    });
});
