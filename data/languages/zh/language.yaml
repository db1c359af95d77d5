# How replies in simplified Chinese are read. docs/rules.md explains each list.
# Chinese has no spaces, so an entry also matches inside a name. That is why 为 and 和 are left out.
code: zh
refusals: [不知道, 不确定, 不清楚, 不太清楚, 不太确定, 不了解, 不详, 未知, 无法, 不能回答, 不能确定,
  没有相关, 没有足够, 不存在, 不明, 没有答案, 没有提到, 请提供]
suffixes: [年, 市, 的, 的一个, 的一座]   # 的: “是英国的一个城市” answers 英国
verbs: [是, 位于, 属于, 叫做, 称为, 生于, 定都]
fillers: [在, 我, 我认为, 我想, 可能, 应该, 大概, 答案, 根据资料, 根据参考资料, 公元, 于, 好的, 当然,
  抱歉, 对不起, 作为一个语言模型]
negations: [不是, 并非, 不在, 不认为, 不可能, 错误, 错的, 而是]
contrasts: [但]
corrections: [其实, 实际上, 不对, 更正, 正确答案]
conjunctions: [以及, 或者]
affirmative: [是, 是的, 对, 对的]
negative: [不, 不是, 否, 不对]
aliases:
  - [中国, 中华人民共和国]
  - [美国, 美利坚合众国]
  - [英国, 联合王国]
  - [韩国, 大韩民国, 南韩]
  - [俄罗斯, 俄罗斯联邦, 俄国]
  - [澳大利亚, 澳洲]
  - [华盛顿, 华盛顿特区, 华盛顿哥伦比亚特区]
  - [东京, 东京都]
  - [首尔, 汉城]
  - [汉语, 中文, 普通话]
  - [英语, 英文]
  - [法语, 法文]
  - [日语, 日文]
  - [日元, 日圆]
