import { randomUUID } from "node:crypto";
import { noticeOf } from "../../autopilot/alerts/notice";
import { type Receiver, receiversFrom } from "../../autopilot/alerts/receivers";

interface Answer {
    receiver: string;
    state: "firing" | "resolved";
    accepted: boolean;
    message: string;
}

/** It reads no stack and writes no store, so it can run wherever the receivers' variables are set. */
export async function testAlert({ stack = "test", json }: { stack?: string; json?: boolean }): Promise<void> {
    const warnings: string[] = [];
    const receivers = receiversFrom({}, process.env, (message) => warnings.push(message));
    warnings.push(...receivers.flatMap(({ name, caution }) => (caution ? `${name}: ${caution}` : [])));
    for (const warning of warnings) console.error(`warning: ${warning}`);
    if (receivers.length === 0) {
        throw new Error(
            "There is no receiver. Set CAPACITY_BUFFER_WEBHOOK, CAPACITY_BUFFER_TEAMS_WEBHOOK or " +
                "CAPACITY_BUFFER_PAGERDUTY_KEY.",
        );
    }
    const answers = [...(await send(receivers, stack, "firing")), ...(await send(receivers, stack, "resolved"))];
    const lines = answers.map(({ receiver, state, message }) => `${receiver}, ${state}: ${message}`);
    console.log(json ? JSON.stringify({ answers, warnings }, null, 2) : lines.join("\n"));
    if (answers.some(({ accepted }) => !accepted)) process.exitCode = 1;
}

function send(receivers: Receiver[], stack: string, state: Answer["state"]): Promise<Answer[]> {
    const atUtc = new Date().toISOString();
    const message = "This is a test, sent by capacity-buffer test-alert.";
    const notice = noticeOf({ id: randomUUID(), atUtc, stack, alert: "test", state, message, sinceUtc: atUtc });
    return Promise.all(
        receivers.map(async (receiver) => ({
            receiver: receiver.name,
            state,
            ...(await receiver.send(notice).then(
                (status) => ({ accepted: true, message: `It took the notice, with status ${status}.` }),
                (error: Error) => ({ accepted: false, message: error.message }),
            )),
        })),
    );
}
