/** Every alert, with what its notice tells the person on call. Each has an entry in the runbook. */

export type Severity = "critical" | "error" | "warning";

interface Kind {
    /** `critical`: VMs cannot start, or capacity is gone. `error`: the autopilot cannot do its work. */
    severity: Severity;
    /** `stack`: a tick can judge it without the stack's state. `rows`: only a read of Azure can end it. */
    source: "stack" | "state" | "rows";
    advice: string;
    /** Arguments of `capacity-buffer`, less `--stack`. */
    command: string;
}

const DEPLOY = "with-lease -- pulumi up";

export const KINDS = {
    "low-free": {
        severity: "critical",
        source: "rows",
        advice: "The next scale-out may find nothing reserved. Raise the level, or stop VMs that can wait.",
        command: "status",
    },
    overallocated: {
        severity: "critical",
        source: "rows",
        advice: "The excess VMs may not start again if they stop. Raise the level, or use free-headroom.",
        command: "status",
    },
    "capacity-lost": {
        severity: "critical",
        source: "rows",
        advice: "Ticks try to buy it back. Find who changed the reservation in Azure's activity log.",
        command: "log --kind attempt --since 1d",
    },
    "failed-reservation": {
        severity: "critical",
        source: "rows",
        advice: "No VM can start on it until it is set back, which every tick tries.",
        command: "tick --force",
    },
    short: {
        severity: "warning",
        source: "rows",
        advice: "Ticks go on trying. Consider another zone, size or region.",
        command: "log --kind attempt --since 1d",
    },
    "quota-blocked": {
        severity: "warning",
        source: "rows",
        advice: "Raise the vCPU quota, or set quota.autoRaise.",
        command: "tick --force",
    },
    capped: {
        severity: "warning",
        source: "rows",
        advice: "Raise maxCount, or release surplus with scaleDown.",
        command: "status",
    },
    "guarantee-at-risk": {
        severity: "warning",
        source: "rows",
        advice: "Azure does not enforce shares. Ask those who hold the excess to stop VMs, or raise the level.",
        command: "status --by-team",
    },
    "team-over-max": {
        severity: "warning",
        source: "rows",
        advice: "Azure does not enforce shares. Ask the team to scale in, or raise its max.",
        command: "status --by-team",
    },
    unreadable: {
        severity: "error",
        source: "state",
        advice: "Nothing is bought there, and no other alert can see it. Check the autopilot's sign-in and roles.",
        command: "doctor --deployed",
    },
    error: {
        severity: "error",
        source: "rows",
        advice: "Nothing is bought there. Fix the cause that Azure gives.",
        command: "doctor --deployed",
    },
    unshared: {
        severity: "warning",
        source: "state",
        advice: "Grant the right to share, or name the consumer in exclude. To remove one, deploy again.",
        command: "doctor --deployed",
    },
    halted: {
        severity: "error",
        source: "state",
        advice: "Nothing is bought until a person deploys.",
        command: DEPLOY,
    },
    stranded: {
        severity: "warning",
        source: "state",
        advice: "They bill until you adopt or delete them.",
        command: "status",
    },
    "idle-spend": {
        severity: "warning",
        source: "rows",
        advice: "Release it with scaleDown, lower the level, or set a budget that accepts it.",
        command: "report",
    },
    "stale-checkout": {
        severity: "warning",
        source: "state",
        advice: "Update the autopilot's checkout or image.",
        command: "tick --force",
    },
    "checkout-damage": {
        severity: "warning",
        source: "state",
        advice: "Update the autopilot's checkout or image, and deploy to put back what was dropped.",
        command: DEPLOY,
    },
    "no-buffers": {
        severity: "error",
        source: "state",
        advice: "If that was meant, stop this stack's autopilot. If not, declare the buffers again and deploy.",
        command: "log --since 1d",
    },
    "failing-ticks": {
        severity: "error",
        source: "stack",
        advice: "Nothing is read or bought while ticks fail.",
        command: "log --kind tick --outcome failed",
    },
    locked: {
        severity: "error",
        source: "stack",
        advice: "Nothing is read or bought meanwhile. If the holder is dead, run pulumi cancel and deploy.",
        command: "log --kind tick --since 1d",
    },
    test: {
        severity: "error",
        source: "stack",
        advice: "There is nothing to do.",
        command: "status",
    },
} as const satisfies Record<string, Kind>;

export type AlertKind = keyof typeof KINDS;

export function kindOf(alert: AlertKind): Kind {
    // The store may hold an alert that a later release added.
    return KINDS[alert] ?? { severity: "warning", source: "state", advice: "Upgrade the package.", command: "status" };
}
