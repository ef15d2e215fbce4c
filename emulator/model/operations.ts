import { Heap } from "heap-js";
import { AzureError } from "../../provider/azure/port";
import { DAY, type Clock, type Random } from "../../provider/runtime/clock";
import { randomGuid } from "../random";
import type { Switches } from "../switches";

/** A resource that runs one operation at a time. */
export interface Operand {
    running?: OperationRecord;
}

export interface OperationPlan {
    resourceId: string;
    location: string;
    /** The operation ends `Failed` with this. */
    error?: AzureError;
    /** Gives the resource its final state. */
    finish: (time: number, canceled: boolean) => void;
}

export interface OperationRecord extends OperationPlan {
    name: string;
    operand: Operand;
    order: number;
    startedAt: number;
    endsAt: number;
    endedAt?: number;
    status: "InProgress" | "Succeeded" | "Failed" | "Canceled";
}

/** A write that was accepted. */
export interface Started {
    operation: OperationRecord;
    created: boolean;
}

/** Long-running operations. No timer runs: whoever looks at the model first ends those whose time has come. */
export class Operations {
    private started = 0;
    private readonly byName = new Map<string, OperationRecord>();
    private readonly pending = new Heap<OperationRecord>((a, b) => a.endsAt - b.endsAt || a.order - b.order);

    constructor(
        private readonly clock: Clock,
        private readonly switches: Switches,
        private readonly random: Random,
    ) {}

    settle(): void {
        const now = this.clock.now();
        for (let next = this.pending.peek(); next && next.endsAt <= now; next = this.pending.peek()) {
            this.pending.pop();
            this.end(next, next.endsAt, false);
        }
    }

    /** Refuses a write to a busy resource, or cancels what it is busy with. */
    requireIdle(operand: Operand): void {
        if (!operand.running) return;
        if (this.switches.concurrentWrite === "conflict") {
            const message = `Another operation on this resource is in progress: ${operand.running.name}.`;
            throw new AzureError(409, "AnotherOperationInProgress", message);
        }
        const message = "Operation execution has been preempted by a more recent operation.";
        operand.running.error = new AzureError(200, "OperationPreempted", message);
        this.end(operand.running, this.clock.now(), true);
    }

    start(operand: Operand, plan: OperationPlan): OperationRecord {
        const startedAt = this.clock.now();
        const operation: OperationRecord = {
            name: randomGuid(this.random),
            operand,
            order: this.started++,
            startedAt,
            endsAt: startedAt + this.switches.operationMs,
            status: "InProgress",
            ...plan,
        };
        operand.running = operation;
        this.pending.push(operation);
        this.byName.set(operation.name, operation);
        if (operation.order % 1000 === 0) this.forgetEndedBefore(startedAt - DAY);
        return operation;
    }

    /** Ends what is running on a resource at once, as it would have ended. */
    finishNow(operand: Operand | undefined): void {
        if (operand?.running) this.end(operand.running, this.clock.now(), false);
    }

    find(name: string): OperationRecord | undefined {
        return this.byName.get(name.toLowerCase());
    }

    private end(operation: OperationRecord, time: number, canceled: boolean): void {
        if (operation.status !== "InProgress") return;
        operation.status = canceled ? "Canceled" : operation.error ? "Failed" : "Succeeded";
        operation.operand.running = undefined;
        operation.endedAt = time;
        operation.finish(time, canceled);
    }

    private forgetEndedBefore(time: number): void {
        for (const [name, operation] of this.byName) {
            if ((operation.endedAt ?? Infinity) >= time) return;
            this.byName.delete(name);
        }
    }
}
