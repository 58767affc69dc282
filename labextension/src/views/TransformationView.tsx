import type { Subject } from "./authoring/subject";
import { useAuthoring } from "./authoring/useAuthoring";
import { CodeView } from "./CodeView";
import { LinesAboveContext } from "./places";
import { StepsView } from "./StepsView";

/** One transformation, in the editor or the form that suits the language chosen for it. */
export function TransformationView({ subject }: { subject: Subject }) {
  const authoring = useAuthoring(subject);
  return (
    <LinesAboveContext.Provider value={0}>
      {authoring.language === "steps" ? (
        <StepsView authoring={authoring} />
      ) : (
        <CodeView authoring={authoring} />
      )}
    </LinesAboveContext.Provider>
  );
}
