import assert from "node:assert/strict";
import { DAY } from "../../provider/runtime/clock";
import { STACK } from "../../scripts/trialProject";
import { printed } from "../compatibility/recording";
import { engineStack, SKU } from "../engine/harness";

describe("advise, on the real engine", function () {
    const stack = engineStack(this);
    const { azure } = stack;
    const declare = (lines: string) =>
        stack.program(`new CapacityBuffer("storage", {
            location: "eastus",
            resourceGroupName: "capacity",
            sizes: [{ sku: "${SKU}", zoneStrategy: "pinned", zones: ["1"], hourlyPrice: 2, ${lines} }],
        });`);

    it("declines on a new stack, and names a bad --since", async () => {
        await declare("desiredCount: 30");
        await stack.up();
        assert.match(await printed(stack, "advise"), /no advice yet/);
        const { exitCode, stderr } = await stack.project.command(["advise", "--stack", STACK, "--since", "1M"]);
        assert.equal(exitCode, 1);
        assert.match(stderr, /--since is "1M", which could be minutes or months/);
    });

    it("prints lines that bring the buffer to the advised level when they are pasted into the program", async () => {
        azure.vms.deploy({ groupId: azure.groups()[0].id, sku: SKU, zone: "1", count: 10 });
        for (let day = 0; day < 7; day++) {
            await stack.tick();
            stack.elapse(DAY);
        }
        const text = await printed(stack, "advise");
        assert.match(text, /change to a fixed level of 11\. That saves \$27,740 a month/, text);
        await declare(text.match(/^ {4}\w+: .*,$/gm)!.join("\n"));
        await stack.up();
        assert.equal(azure.reservations()[0].held, 11);

        const { sizes } = JSON.parse(await printed(stack, "advise", "--json", "--since", "2 weeks"));
        assert.deepEqual([sizes[0].verdict, sizes[0].peak], ["keep", 10]);
    });
});
