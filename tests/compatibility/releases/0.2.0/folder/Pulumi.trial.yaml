encryptionsalt: v1:YHUGxJuZ4Ko=:v1:Te9yYLoq/HNYiGyC:YPqCQxBX1RtGqSJYPioEepX1Glanyg==
config:
  trial:costCentre:
    secure: v1:vvsDKpWRnXcclCVj:p5SdKtTWCSN6ng/YRajWsuANx7OU297ZZBbwqAPnHww=
